import re
import subprocess
import sys
import tracemalloc

import pytest

from tests.support.needs import ON_WINDOWS
from voxage.analysis.tables.files import read_bytes, whole_file


def test_a_small_file_is_read_in_little_memory(tmp_path):
    (path := tmp_path / "small.csv").write_text("speaker")
    tracemalloc.start()
    content = read_bytes(path, path.name)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (content, peak_bytes < 1e7) == (b"speaker", True)


def test_what_a_kill_would_leave_can_be_seen_and_passes_for_no_table(tmp_path):
    with whole_file(tmp_path / "labels.csv") as scratch:
        scratch.touch()
    assert re.fullmatch(r"labels\.csv\.\w+\.unfinished", scratch.name)


def test_a_failed_write_leaves_the_earlier_file_and_no_scratch(tmp_path):
    (path := tmp_path / "labels.csv").write_text("earlier")

    def fail():
        with whole_file(path) as scratch:
            scratch.write_text("half")
            raise OSError("the disk is full")

    with pytest.raises(OSError, match="full"):
        fail()
    assert [each.read_text("utf-8") for each in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.skipif(ON_WINDOWS, reason="needs POSIX links and permissions")
def test_a_private_file_behind_a_link_stays_both(tmp_path):
    (path := tmp_path / "labels.csv").touch(0o600)
    (link := tmp_path / "latest.csv").symlink_to(path)
    with whole_file(link) as scratch:
        scratch.write_text("new")
    assert (link.is_symlink(), path.read_text("utf-8"), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


@pytest.mark.skipif(not ON_WINDOWS, reason="only Windows keeps an open file from being replaced")
def test_a_file_that_another_program_has_open_is_named_and_kept(tmp_path):
    (path := tmp_path / "labels.csv").write_text("earlier")
    refusal = pytest.raises(PermissionError, match=r"has it open.*labels\.csv")
    with path.open(), refusal, whole_file(path) as scratch:
        scratch.write_text("new")
    assert [each.read_text("utf-8") for each in tmp_path.iterdir()] == ["earlier"]


def test_it_does_not_wait_for_pandas():
    code = (
        "from voxage.analysis.tables import whole_file; import sys; print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
