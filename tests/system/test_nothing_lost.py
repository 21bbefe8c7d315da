"""An answer that was acknowledged is stored, exactly once, whatever happens to the server."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx
import pytest
from sqlalchemy import func, select

from tests.support.crowd import Crowd
from tests.support.listening import ApiListener, rows, small_study
from tests.support.postgres import Postgres
from tests.support.processes import Server, voxage, wait_until
from voxage.app.schema.listening import judgment, listener
from voxage.app.settings import Settings
from voxage.app.storage import open_store

LISTENERS, CLIPS, KILLS = 200, 22, 20


def stored_answers(settings):
    with closing(open_store(settings)) as store:
        return sorted(map(tuple, rows(store, select(judgment.c.trial_id, judgment.c.estimate))))


def test_200_listeners_lose_nothing_through_20_kills_and_a_database_crash(settings, request):
    with closing(open_store(settings)) as store:
        study = small_study(store, '[design]\npool = "all"', speakers=CLIPS)

    with Server(settings) as server, ThreadPoolExecutor(1) as background:
        crowd = Crowd(server.url, study.name, LISTENERS)
        listening = background.submit(crowd.run)
        for kill in range(KILLS):
            # A little further each time, so every kill lands among requests that are under way.
            goal = len(crowd.latencies_s["enrol"]) + len(crowd.acknowledged) + 40
            wait_until(
                lambda goal=goal: (
                    listening.done()
                    or len(crowd.latencies_s["enrol"]) + len(crowd.acknowledged) >= goal
                ),
                interval_s=0.002,
            )
            assert not listening.done(), listening.exception()
            if settings.database_url and kill == KILLS // 2:
                request.getfixturevalue("postgres").crash()
                assert httpx.get(f"{server.url}/healthz", timeout=60).status_code == 503
                request.getfixturevalue("postgres").start()
                wait_until(lambda: httpx.get(f"{server.url}/healthz", timeout=60).is_success)
            server.kill()
            server.start()
        listening.result()

    assert crowd.failures >= KILLS
    assert len(crowd.acknowledged) == LISTENERS * CLIPS
    assert stored_answers(settings) == sorted(crowd.acknowledged.items())
    with closing(open_store(settings)) as store:
        counts = select(func.count(), func.count(listener.c.finished_at))
        assert rows(store, counts) == [(LISTENERS, LISTENERS)]
    exported = voxage(settings, "export", study.name, "judgments").stdout
    assert len(exported.splitlines()) == 1 + LISTENERS * CLIPS


@pytest.fixture
def small_disk():
    """A real file system that can be filled. It is outside pytest's folder, which is private."""
    with ExitStack() as cleanup:
        disk = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        mount = ["mount", "-t", "tmpfs", "-o", "size=120m", "tmpfs", disk]
        if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("filling a disk needs the right to mount one")
        cleanup.callback(subprocess.run, ["umount", "--lazy", disk], check=True)
        yield disk


@pytest.fixture(params=["sqlite", "postgresql"])
def settings_on_small_disk(request, small_disk):
    if request.param == "sqlite":
        yield Settings(home=small_disk / "home")
        return
    request.getfixturevalue("postgres")  # skips or fails if PostgreSQL is not installed
    with Postgres(small_disk) as server:
        yield Settings(home=small_disk / "home", database_url=server.new_database())


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(os.urandom(2**20))


def test_a_full_disk_is_an_error_and_never_an_acknowledgement(settings_on_small_disk, small_disk):
    settings = settings_on_small_disk
    with closing(open_store(settings)) as store:
        study = small_study(store, '[design]\npool = "all"', speakers=50)

    with Server(settings) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        people = [ApiListener.enrol(client, study) for _ in range(10)]
        fill(small_disk)
        acknowledged = []
        for person in (each for each in people for _ in range(50)):
            reply = person.put(person.trial["id"], estimate=33)
            if not reply.is_success:
                break
            acknowledged.append((person.trial["id"], 33))
            person.trial = reply.json()["trial"]
        assert reply.status_code == 503

        (small_disk / "filler").unlink()
        assert stored_answers(settings) == sorted(acknowledged)
        acknowledged.append((person.trial["id"], 33))
        wait_until(lambda: person.put(person.trial["id"], estimate=33).is_success)

    assert stored_answers(settings) == sorted(acknowledged)
