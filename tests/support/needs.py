"""What some tests need from the machine. Without it they skip, except in CI, where they fail."""

import os
from contextlib import suppress
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SPEECH = CHECKOUT.parent / "shared" / "data"
ON_WINDOWS = os.name == "nt"


def missing(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}, and CI must have it")
    pytest.skip(reason)


def link(path, target):
    """Windows lets only some accounts make symbolic links."""
    with suppress(OSError):
        path.symlink_to(target)
    if not path.is_symlink():
        missing("this account cannot make symbolic links")
    return path


def real_speech(corpus):
    """Other people's recordings are not part of the project, so even CI may lack them."""
    if not (SPEECH / corpus).exists():
        pytest.skip(f"the {corpus} recordings are not in ../shared/data")
    return SPEECH / corpus
