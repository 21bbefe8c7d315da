"""How are counts and lists said in a sentence?"""

from collections.abc import Iterable


def counted(count: int, thing: str) -> str:
    """
    >>> counted(1, "speaker"), counted(1872, "judgment")
    ('1 speaker', '1,872 judgments')
    """
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def name_some(names: Iterable[str], at_most: int = 5) -> str:
    """
    >>> name_some(["c", "a", "b", "a"], at_most=2)
    'a, b and 1 more'
    """
    distinct = sorted(set(names))
    rest = f" and {len(distinct) - at_most} more" if len(distinct) > at_most else ""
    return ", ".join(distinct[:at_most]) + rest
