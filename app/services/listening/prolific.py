"""How do listeners come from Prolific, and with which code do they go back?"""

from ...protocol import Protocol
from .sittings import Outcome

COMPLETION_URL = "https://app.prolific.com/submissions/complete?cc="


def prolific_url(link: str) -> str:
    """The study's link as it is pasted into Prolific, which fills in the placeholders."""
    return (
        link
        + "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )


def exit_code(protocol: Protocol, outcome: Outcome | None) -> str | None:
    codes = protocol.prolific
    match outcome:
        case None:
            return None
        case "finished":
            return codes.completed_code or None
        case "failed_attention":
            return codes.failed_attention_code or codes.completed_code or None
        case _:
            return codes.screened_out_code or None
