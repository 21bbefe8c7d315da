"""The package is whole, runs outside the checkout, and starts without its heavy libraries."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.crowd import Crowd
from tests.support.listening import write_tones
from tests.support.needs import CHECKOUT, missing
from tests.support.processes import Server, environment

PACKAGES = ["analysis", "app", "migrations"]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def source(tmp_path):
    """A copy, so that building leaves nothing in the checkout."""
    copy = tmp_path / "source"
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in [*PACKAGES, "src"]:
        shutil.copytree(CHECKOUT / folder, copy / folder, symlinks=True, ignore=litter)
    for file in ["pyproject.toml", "README.md"]:
        shutil.copy(CHECKOUT / file, copy)
    return copy


def test_the_wheel_holds_every_file_of_the_tree(source):
    files = [path for name in PACKAGES for path in (source / name).rglob("*") if path.is_file()]
    expected = {f"voxage/{path.relative_to(source).as_posix()}" for path in files}
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == expected | {"voxage/__init__.py", "voxage/py.typed"}


def test_the_main_job_runs_when_installed_from_a_git_url(source, sqlite_settings, tmp_path):
    if not shutil.which("git"):
        missing("git is not installed")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        run(*git, *arguments, cwd=source)
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    # The dependencies are borrowed. A plain path does not bring the editable voxage along.
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [home / "bin/python", "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    run(*pip, "--ignore-installed", "--no-compile", f"git+{source.as_uri()}")
    shutil.rmtree(source)
    where = run(home / "bin/python", "-P", "-c", "import voxage.app as a; print(a.__file__)")
    assert where.startswith(str(libraries))

    manifest = write_tones(tmp_path / "tones")
    server = Server(sqlite_settings, "start", manifest, program=home / "bin/voxage")
    with server, httpx.Client(base_url=server.url, follow_redirects=True, timeout=60) as browser:
        assert len(Crowd(server.url, "tones", listeners=1).run().acknowledged) == 4
        sign_in = re.search(r"Admin: +(\S+)", server.output)[1]
        for page in [browser.get("/s/tones"), browser.post(sign_in)]:
            assets = re.findall(r'"(/static/[^"]+)"', page.raise_for_status().text)
            assert assets
            assert all(browser.get(asset).is_success for asset in assets)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import voxage.app.cli.main", ["numpy", "pandas", "pydantic", "sqlalchemy", "fastapi"]),
        (
            "from voxage.app.web.server import create_app; create_app(); "
            "from voxage.analysis.machine.kinds import MODEL_KINDS, read_options; "
            "[read_options(kind, {}) for kind in MODEL_KINDS]",  # as queueing a run does
            ["scipy", "sklearn", "opensmile", "onnxruntime"],
        ),
    ],
)
def test_heavy_libraries_are_not_loaded_early(sqlite_settings, code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = run(sys.executable, "-c", script, env=environment(sqlite_settings)).split()
    assert set(loaded) & set(unwanted) == set()


def test_the_locks_satisfy_the_declared_dependencies():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = {"run.txt": [], "dev.txt": project["optional-dependencies"]["dev"]}
    for lock, extra in extras.items():
        pins = re.findall(
            r"^(\S+)==(\S+)", (CHECKOUT / "requirements" / lock).read_text("utf-8"), re.M
        )
        for wanted in map(Requirement, project["dependencies"] + extra):
            versions = [pinned for name, pinned in pins if name == canonicalize_name(wanted.name)]
            assert versions, f"{wanted} is not in {lock}"
            assert all(wanted.specifier.contains(each) for each in versions)
