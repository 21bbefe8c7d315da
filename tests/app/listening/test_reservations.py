"""Every item approaches the target, whoever enrols at once, drops out, or is excluded."""

import subprocess
import sys
from collections import Counter
from random import Random

import pytest
from sqlalchemy import select

from tests.support.listening import ApiListener, listener_row, listeners_of, rows, small_study
from tests.support.processes import environment
from voxage.app.errors import ConflictError
from voxage.app.schema.corpora import clip
from voxage.app.schema.listening import judgment, listener, tally, trial
from voxage.app.schema.studies import study_clip
from voxage.app.services import listening, studies
from voxage.app.services.listening import attendance, exclusions

PARTIAL = '[design]\npool = "all"\nmax_trials = 3\n'
TWO_RATES = {"clips": 2, "rate": ["slow", "fast"]}
ENROL_MANY = """
import sys
from concurrent.futures import ThreadPoolExecutor
from voxage.app.services import listening, studies
from voxage.app.settings import Settings
from voxage.app.storage import open_store

store = open_store(Settings())
study = studies.get_study(store, sys.argv[1])
forms = [listening.Enrolment(consent=True, request_key=key * 22) for key in sys.argv[2]]
print("ready", flush=True)
sys.stdin.read()
with ThreadPoolExecutor(4) as threads:
    list(threads.map(lambda form: listening.enrol(store, study, form), forms))
"""


def main_trials(store, study):
    query = select(
        trial,
        clip.c.speaker_id,
        study_clip.c.item_number,
        listener.c["excluded", "held_until", "finished_at"],
        judgment.c.estimate,
    )
    joined = query.join_from(trial, study_clip).join(clip).join_from(trial, listener)
    own = trial.c.kind == "main", listener.c.study_id == study.id
    return rows(store, joined.outerjoin_from(trial, judgment).where(*own))


def counts(store, study):
    """The running counts, once they have been checked against a count of the trials."""
    recounted = Counter(
        each.item_number
        for each in main_trials(store, study)
        if not each.excluded
        and (each.held_until or each.finished_at or study.protocol.listeners.count_unfinished)
        and (each.estimate or (each.held_until and not each.problem))
    )
    kept = rows(
        store, select(tally.c["item_number", "reservations"]).where(tally.c.study_id == study.id)
    )
    assert Counter(dict(kept)) == recounted
    return sorted(count for _, count in kept)


def test_simultaneous_enrolments_in_several_processes_stay_balanced(store):
    study = small_study(store, PARTIAL + 'conditions = ["rate"]', speakers=7, **TWO_RATES)
    options = {
        "env": environment(store.settings),
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
    }
    # Both are given the keys a to e, as when a retry reaches another process.
    crowds = [
        subprocess.Popen([sys.executable, "-c", ENROL_MANY, study.name, keys], **options)
        for keys in ("abcdefghijklmno", "abcdeFGHIJKLMNO")
    ]
    assert [crowd.stdout.readline().strip() for crowd in crowds] == [b"ready"] * 2
    for crowd in crowds:
        crowd.stdin.close()
    assert [crowd.wait() for crowd in crowds] == [0, 0]
    assert len(listeners_of(store, study)) == 25
    assert counts(store, study) == [5] * 9 + [6] * 5


def test_abandoned_trials_go_back_to_the_pool_and_still_take_their_answers(
    client, store, wait_minutes
):
    study = small_study(store, PARTIAL + "[listeners]\ncount_unfinished = true", speakers=6)
    leaver, slow = ApiListener.enrol(client, study), ApiListener.enrol(client, study)
    leaver.answer()
    abandoned = {leaver.trial["audio_url"], leaver.trial["next_audio_url"]}
    wait_minutes(40)
    slow.answer()
    wait_minutes(40)

    status = select(listening.listener_status(study.protocol, attendance.now())).where(
        listener.c.study_id == study.id
    )
    assert rows(store, status.order_by(listener.c.id)) == [("dropped",), ("listening",)]
    newcomer = ApiListener.enrol(client, study)
    assert abandoned < {each["audio_url"] for each in newcomer.finish()}
    assert counts(store, study) == [1, 1, 1, 1, 1, 2]
    assert len(leaver.finish()) == 2
    assert sum(counts(store, study)) == 9


def test_a_study_closes_by_itself_once_the_ratings_are_in(client, store, wait_minutes):
    study = small_study(store, PARTIAL + "target_ratings = 1\nclose_at_target = true", speakers=6)
    first, _leaver = ApiListener.enrol(client, study), ApiListener.enrol(client, study)
    first.finish()
    with pytest.raises(ConflictError, match="not open"):
        listening.enrol(store, study, listening.Enrolment(consent=True))
    assert studies.get_study(store, study.name).state == "open"
    wait_minutes(61)
    ApiListener.enrol(client, study).finish()
    assert studies.get_study(store, study.name).state == "closed"
    assert counts(store, study) == [1] * 6


@pytest.mark.parametrize(
    "design", ["", 'conditions = ["rate"]', 'conditions = ["rate"]\nhears = "all"']
)
def test_the_counts_survive_any_history(client, store, wait_minutes, design):
    checks = "[checks]\nattention_checks = 1\nexclude_after_failures = 1"
    config = f"{PARTIAL}{design}\nrepeated_trials = 1\n{checks}"
    study, rng = small_study(store, config, speakers=7, **TWO_RATES), Random(0)
    people = []
    for _ in range(60):
        action = rng.choices(
            ["enrol", "answer", "report", "wait", "judge", "go"], [4, 16, 2, 1, 2, 1]
        )[0]
        active = [each for each in people if each.trial]
        if action == "enrol" or not active:
            people.append(ApiListener.enrol(client, study))
        elif action == "answer":
            rng.choice(active).answer(rng.choice([None, 48]))
        elif action == "report":
            rng.choice(active).report()
        elif action == "wait":
            wait_minutes(45)
        elif action == "judge":
            name = listener_row(store, rng.choice(people).token).pseudonym
            verdict = {"excluded": rng.random() < 0.5, "reason": "inattentive"}
            exclusions.decide(store, study, name, **verdict, decided_by="admin")
        else:
            listening.withdraw(store, people.pop(rng.randrange(len(people))).token)
        counts(store, study)
    assert sum(counts(store, study)) > 0
    for _ in range(14):
        listening.enrol(store, study, listening.Enrolment(consent=True))
    in_tally = tally.c.study_id == study.id
    by_item = dict(rows(store, select(tally.c["item_number", "reservations"]).where(in_tally)))
    groups = [[count] for count in by_item.values()]
    if "all" in design:
        # Whole speakers are dealt, which cannot make up for one version that would not play.
        items = select(clip.c.speaker_id, study_clip.c.item_number).join_from(study_clip, clip)
        pairs = rows(store, items.where(study_clip.c.study_id == study.id))
        groups = [[by_item[n] for who, n in pairs if who == speaker] for speaker, _ in pairs]
    fewest = [min(group) for group in groups]
    # In a Latin square a newcomer's own cells stay even, which can leave items 2 apart.
    assert max(fewest) - min(fewest) <= (2 if design and "all" not in design else 1)
    assert sum(counts(store, study)) == sum(by_item.values())


def test_each_listener_hears_a_speaker_once_and_the_sentence_rotates(store):
    study = small_study(store, speakers=8, clips=3)
    for _ in range(6):
        listening.enrol(store, study, listening.Enrolment(consent=True))
    dealt = main_trials(store, study)
    assert set(Counter((each.listener_id, each.speaker_id) for each in dealt).values()) == {1}
    assert set(Counter(each.speaker_id for each in dealt).values()) == {6}
    assert set(Counter(each.study_clip_id for each in dealt).values()) == {2}
    orders = {row.id: [] for row in listeners_of(store, study)}
    for each in sorted(dealt, key=lambda row: row.position):
        orders[each.listener_id].append(each.speaker_id)
    assert len(set(map(tuple, orders.values()))) > 3


def test_a_drop_outs_sentences_are_dealt_again(store, client, wait_minutes):
    study = small_study(store, speakers=3, clips=4)
    for _ in range(4):
        ApiListener.enrol(client, study)
        wait_minutes(61)
        ApiListener.enrol(client, study).finish()
    rated = [each.study_clip_id for each in main_trials(store, study) if each.estimate]
    assert len(rated) == len(set(rated)) == 12


def test_each_age_of_a_speaker_is_rated_to_the_target(client, store):
    config = '[design]\npool = "all"\ntarget_ratings = 2\nclose_at_target = true'
    study = small_study(store, config, speakers=3, clips=3, ages=[21, 21.5, 51])
    for _ in range(4):
        assert studies.get_study(store, study.name).state == "open"
        assert len(ApiListener.enrol(client, study).finish()) == 3
    assert studies.get_study(store, study.name).state == "closed"
    assert counts(store, study) == [2] * 6
    by_clip = Counter(each.study_clip_id for each in main_trials(store, study))
    assert sorted(by_clip.values()) == [1] * 6 + [2] * 3
