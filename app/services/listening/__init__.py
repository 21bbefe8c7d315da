"""The listener's side of a study: enrol, be dealt trials, answer them, and leave."""

from .answers import report_problem, submit_judgment
from .dealing import Trial
from .enrolment import admits_newcomers, enrol, resume
from .forms import Answer, Enrolment, PlatformIds, Problem
from .headphones import answer_headphone_check, headphone_sound, report_headphone_problem
from .leaving import set_exclusion, withdraw
from .places import listener_status
from .pool import expected_minutes
from .prolific import prolific_url
from .simulated import simulate_sitting
from .sittings import Sitting, find_sitting

__all__ = [
    "Answer",
    "Enrolment",
    "PlatformIds",
    "Problem",
    "Sitting",
    "Trial",
    "admits_newcomers",
    "answer_headphone_check",
    "enrol",
    "expected_minutes",
    "find_sitting",
    "headphone_sound",
    "listener_status",
    "prolific_url",
    "report_headphone_problem",
    "report_problem",
    "resume",
    "set_exclusion",
    "simulate_sitting",
    "submit_judgment",
    "withdraw",
]
