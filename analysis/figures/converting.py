"""How does each SVG file get a PNG and a PDF beside it? In processes that run this module.

That is most of the time that saving figures takes, and vl-convert holds Python's lock meanwhile.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path
from subprocess import PIPE, Popen

from ..errors import InputError
from ..tables import whole_file

_MOST_PROCESSES = 3  # of about 80 MB each


@contextmanager
def converting_apart(ppi: int) -> Iterator[Callable[[Path], None]]:
    """Gives a function that hands a file over. All are converted when the block ends."""
    command = [sys.executable, "-P", "-m", __name__, str(ppi)]
    with ExitStack() as stack:
        converters = [
            stack.enter_context(Popen(command, stdin=PIPE, stderr=PIPE, bufsize=0))
            for _ in range(min(os.cpu_count() or 1, _MOST_PROCESSES))
        ]
        pipes = cycle([each.stdin for each in converters if each.stdin])

        def hand_over(path: Path) -> None:
            with suppress(OSError):  # It has ended, and says why below.
                next(pipes).write(f"{json.dumps(str(path))}\n".encode())

        yield hand_over
        for each in converters:
            complaint = each.communicate()[1].decode(errors="replace").strip()
            if each.returncode:
                cause = complaint.rpartition("\n")[2] or f"exit code {each.returncode}"
                raise InputError(f"The figures could not be written as PNG and PDF ({cause}).")


def _convert(path: Path, ppi: float) -> None:
    import vl_convert

    svg = path.read_text(encoding="utf-8")
    pictures = {".png": vl_convert.svg_to_png(svg, ppi=ppi), ".pdf": vl_convert.svg_to_pdf(svg)}
    for suffix, content in pictures.items():
        with whole_file(path.with_suffix(suffix)) as scratch:
            scratch.write_bytes(content)


if __name__ == "__main__":
    for line in sys.stdin:
        _convert(Path(json.loads(line)), float(sys.argv[1]))
