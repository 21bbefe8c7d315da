"""The listener's side of a study: enrol, be dealt trials, answer them, and leave."""

from .admission import Admission, admission_to
from .answers import report_problem, submit_judgment
from .attendance import listener_counts, listener_status, release_lapsed
from .enrolment import enrol, prolific_url, resume
from .exclusions import withdraw
from .forms import Answer, Enrolment, PlatformIds, Problem
from .headphones import answer_headphone_check, headphone_sound, report_headphone_problem
from .pool import expected_minutes
from .sittings import Sitting, find_sitting

__all__ = [
    "Admission",
    "Answer",
    "Enrolment",
    "PlatformIds",
    "Problem",
    "Sitting",
    "admission_to",
    "answer_headphone_check",
    "enrol",
    "expected_minutes",
    "find_sitting",
    "headphone_sound",
    "listener_counts",
    "listener_status",
    "prolific_url",
    "release_lapsed",
    "report_headphone_problem",
    "report_problem",
    "resume",
    "submit_judgment",
    "withdraw",
]
