"""Real worker processes, killed in the middle of a run."""

import signal
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from datetime import timedelta

import psutil
import pytest
from sqlalchemy import select, update

from tests.support.listening import rows, small_study
from tests.support.needs import ON_WINDOWS
from tests.support.processes import VOXAGE, environment, have_ended, wait_until
from voxage.app.jobs import queue
from voxage.app.schema.base import now
from voxage.app.schema.jobs import job
from voxage.app.schema.runs import mixed_model, prediction
from voxage.app.services import corpora, studies
from voxage.app.services.listening.rehearsal import simulate_listeners
from voxage.app.services.models import runs
from voxage.app.storage import open_store


@contextmanager
def worker(settings):
    process = psutil.Popen([VOXAGE, "worker"], env=environment(settings), stdout=subprocess.DEVNULL)
    try:
        yield process
    finally:
        if process.poll() is None:
            process.terminate()
            process.wait(30)


def jobs_of(process):
    """Windows starts the command through two launchers, and each job through one."""
    generation = [process]
    with suppress(psutil.NoSuchProcess):
        for _ in range(4 if ON_WINDOWS else 1):
            generation = [child for each in generation for child in each.children()]
        return generation
    return []


def test_a_run_survives_the_death_of_its_process_and_of_its_worker(store, voices):
    corpora.import_corpus(store, voices, "voices", synthetic=True)
    study = studies.create_study(store, "study", "voices")
    queued = runs.queue_run(store, study, "null")

    with worker(store.settings) as first:
        (computing,) = wait_until(lambda: jobs_of(first), interval_s=0.01)
        computing.kill()
        again = wait_until(lambda: set(jobs_of(first)) - {computing}, interval_s=0.01)
        first.kill()
        wait_until(lambda: have_ended(again))
    assert runs.get_run(store, study, queued.id).state == "running"
    assert rows(store, select(prediction)) == []

    with store.write() as connection:  # instead of waiting for the silence to grow long enough
        connection.execute(update(job).values(heartbeat_at=now() - queue.SILENCE - timedelta(1)))
    with worker(store.settings):
        wait_until(lambda: not runs.get_run(store, study, queued.id).is_pending, timeout_s=180)
    assert rows(store, select(job.c.state, job.c.attempts)) == [("done", 3)]
    assert len(runs.study_predictions(store, study)) == 52


@pytest.mark.skipif(ON_WINDOWS, reason="there a process can only be killed, not asked to stop")
def test_the_mixed_model_is_fitted_by_a_job_that_ends_with_its_worker(sqlite_settings):
    with closing(open_store(sqlite_settings)) as store:
        simulate_listeners(store, small_study(store, rehearsal=True), 3, seed=0)
        with worker(store.settings) as process:
            wait_until(lambda: rows(store, select(mixed_model.c.n_answers)), timeout_s=120)
            family = jobs_of(process)
        assert len(family) == 1
        assert have_ended(family)
        assert queue.running_job(store, None, "refit") is None


@pytest.mark.skipif(ON_WINDOWS, reason="there a process can only be killed, not asked to stop")
def test_model_train_says_why_it_waits_and_what_ctrl_c_leaves(sqlite_settings):
    with closing(open_store(sqlite_settings)) as store:
        study = small_study(store)
        claim = queue.claim_next(store, runs.queue_run(store, study, "null").id)
        queue.keep_alive(store, claim, step="Thinking", step_done=0, step_total=1)
    command = [VOXAGE, "model", "train", study.name, "--model", "null"]
    options = {"env": environment(sqlite_settings), "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, **options) as waiting:
        assert "Another process is training null" in waiting.stderr.readline()
        assert "Thinking" in waiting.stderr.readline()
        waiting.send_signal(signal.SIGINT)
        assert "left to a worker" in waiting.stderr.read()
        assert waiting.wait() == 130


def test_an_idle_worker_loads_no_scientific_library():
    script = "import sys, voxage.app.jobs.worker; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_childs_own_children_do_not_inherit_the_pipe_that_it_watches():
    script = """
import subprocess, sys, threading
from voxage.app.jobs.children import when_parent_lets_go
let_go = threading.Event()
when_parent_lets_go(let_go.set)
subprocess.run([sys.executable, "-c", "import sys; sys.stdin.read()"], timeout=30)
print(let_go.is_set(), flush=True)
print(let_go.wait(30))
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as child:
        assert child.stdout.readline() == "False\n"
        assert child.communicate()[0] == "True\n"
