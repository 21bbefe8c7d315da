"""The manual names every command and setting, and its links lead somewhere."""

import doctest
import importlib
import pkgutil
import re

import pytest
import typer

import voxage.analysis
from tests.support.needs import CHECKOUT
from voxage.app.cli.main import cli
from voxage.app.settings import Settings

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def commands(group, path="voxage"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}"


def test_every_command_and_setting_is_in_the_manual():
    settings = [f"VOXAGE_{name.upper()}" for name in Settings.model_fields]
    names = [*commands(typer.main.get_command(cli)), *settings]
    assert "voxage study open" in names
    assert [name for name in names if name not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_examples_in_docstrings_hold():
    modules = pkgutil.walk_packages(voxage.analysis.__path__, "voxage.analysis.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
