"""Set voxage up in .venv from the locked dependencies, then run it or its tests.

    python3 scripts/run.py demo       any voxage command, with its arguments
    python3 scripts/run.py test       the tests; further arguments go to pytest
    python3 scripts/run.py check      ruff, mypy and the import rules

It needs only the standard library, and installs again only when a lock has changed.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
VENV = CHECKOUT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
CHECKS = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]


def call(program: str, *arguments: str, cwd: "Path | None" = CHECKOUT) -> None:
    if status := subprocess.call([str(PROGRAMS / program), *arguments], cwd=cwd):
        sys.exit(status)


def install(lock_name: str) -> None:
    lock = CHECKOUT / "requirements" / lock_name
    wanted = hashlib.sha256(lock.read_bytes() + (CHECKOUT / "pyproject.toml").read_bytes())
    stamp = VENV / f"installed-{lock_name}"
    if stamp.exists() and stamp.read_text() == wanted.hexdigest():
        return
    print(f"Installing voxage into {VENV}. This takes a minute or two, once.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")) and subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit("Python could not make a virtual environment; its message is above.")
    call("python", "-m", "pip", "install", "--quiet", "--no-deps", "-r", str(lock), "-e", ".")
    stamp.write_text(wanted.hexdigest())


def become_voxage(arguments: "list[str]") -> None:
    if os.name == "nt":
        call("voxage", *arguments, cwd=None)
    else:
        # Replacing this process lets Ctrl-C reach voxage itself.
        os.execv(PROGRAMS / "voxage", ["voxage", *arguments])


def main(arguments: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what meets an older Python
        sys.exit(f"voxage needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    task = arguments[0] if arguments else None
    install("dev.txt" if task in ("test", "check") else "run.txt")
    if task == "test":
        call("pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments[1:])
    elif task == "check":
        for check in CHECKS:
            call(*check)
    else:
        become_voxage(arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
