"""The listener's side of a study: enrol, be dealt trials, answer them, and leave."""

from .answers import report_problem, submit_judgment
from .attendance import listener_counts, listener_status
from .enrolment import admits_newcomers, enrol, prolific_url, resume, waits_for_repair
from .exclusions import withdraw
from .forms import Answer, Enrolment, PlatformIds, Problem
from .headphones import answer_headphone_check, headphone_sound, report_headphone_problem
from .pool import expected_minutes
from .sittings import Sitting, find_sitting

__all__ = [
    "Answer",
    "Enrolment",
    "PlatformIds",
    "Problem",
    "Sitting",
    "admits_newcomers",
    "answer_headphone_check",
    "enrol",
    "expected_minutes",
    "find_sitting",
    "headphone_sound",
    "listener_counts",
    "listener_status",
    "prolific_url",
    "report_headphone_problem",
    "report_problem",
    "resume",
    "submit_judgment",
    "waits_for_repair",
    "withdraw",
]
