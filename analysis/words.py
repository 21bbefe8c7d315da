"""How is a count said in a sentence?"""


def counted(count: int, thing: str) -> str:
    """
    >>> counted(1, "speaker"), counted(1872, "judgment")
    ('1 speaker', '1,872 judgments')
    """
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
