"""How does a package offer names whose modules are slow to import? On first use.

The package lists the imports under `TYPE_CHECKING`, so that editors and mypy still see them.
"""

import sys
from collections.abc import Callable
from importlib import import_module


def on_first_use(
    package: str, *lightest_first: str
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`, which find its `__all__` in these modules."""

    def names() -> list[str]:
        return list(sys.modules[package].__all__)

    def find(name: str) -> object:
        for module in lightest_first if name in names() else ():
            if hasattr(home := import_module(f".{module}", package), name):
                return getattr(home, name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find, names
