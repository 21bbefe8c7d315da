"""Judgments stored, with the next trial returned, for each CPU-second: voxage against oTree.

Both run on one PostgreSQL, whose CPU time is counted too. Eight listeners at a time answer 52
trials each, with no pause. Enrolment is outside the measurement for both.
"""

import argparse
import asyncio
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import aiohttp
import psutil
import psycopg

from benchmarks.serving import STUDY, cpu_s, open_study
from tests.support.crowd import Crowd
from tests.support.postgres import Postgres
from tests.support.processes import Server, free_port, wait_until
from voxage.analysis.simulation.voices import write_corpus
from voxage.app.storage import Store

OTREE = ["otree==6.0.15", "psycopg2-binary"]
AT_ONCE, TRIALS, ROUNDS = 8, 52, 5
Round = Callable[[], float]

# Copies of the first listener's sitting, in the same study: quicker than a million requests.
PRELOAD = """
WITH model AS (SELECT * FROM listener ORDER BY id LIMIT 1),
people AS (
    INSERT INTO listener (study_id, pseudonym, token_hash, answers, consent_version, simulated,
                          headphone_attempts, failed_checks, created_at, finished_at)
    SELECT study_id, 'copy' || n, md5(n::text), answers, consent_version, true, 0, 0,
           now() - interval '1 day', finished_at
    FROM model, generate_series(1, %s) AS n RETURNING id),
trials AS (
    INSERT INTO trial (listener_id, position, study_clip_id, kind, reserved)
    SELECT people.id, position, study_clip_id, kind, reserved
    FROM people, trial WHERE listener_id = (SELECT id FROM model) ORDER BY 1, 2 RETURNING id)
INSERT INTO judgment (trial_id, study_id, estimate, created_at)
SELECT trials.id, study_id, 15 + trials.id %% 66, now() FROM trials, model
"""


def voxage_round(server: Server, postgres: Postgres) -> float:
    started, spent_s, judgments = [], 0.0, 0
    meter = partial(cpu_s, server.process.pid, postgres.pid)
    for _ in range(10):  # it is over too soon for the CPU clock's ticks otherwise
        crowd = Crowd(server.url, STUDY, AT_ONCE, when_all_enrolled=lambda: started.append(meter()))
        judgments += len(crowd.run().acknowledged)
        spent_s += meter() - started[-1]
    return judgments / spent_s


@contextmanager
def voxage(store: Store, postgres: Postgres, stored: int = 0) -> Iterator[Round]:
    with Server(store.settings) as server:
        Crowd(server.url, STUDY, 1).run()
        if stored:
            with psycopg.connect(store.settings.database_url or "", autocommit=True) as connection:
                connection.execute(PRELOAD, [-(-stored // TRIALS)])
                connection.execute("VACUUM ANALYZE")
                connection.execute("CHECKPOINT")
        yield partial(voxage_round, server, postgres)


async def otree_round(url: str, meter: Callable[[], float]) -> float:
    async with aiohttp.ClientSession(raise_for_status=True) as client:
        session = {"session_config_name": "slider", "num_participants": AT_ONCE}
        created = await (await client.post(f"{url}/api/sessions", json=session)).json()
        pages = [(await client.get(created["session_wide_url"])).url for _ in range(AT_ONCE)]

        async def answer_all(page: object) -> None:
            for _ in range(TRIALS):
                async with client.post(str(page), data={"estimate": 40}) as reply:
                    await reply.read()
                    assert reply.url != page, "oTree did not take the answer"
                    page = reply.url

        before_s = meter()
        await asyncio.gather(*map(answer_all, pages))
        return AT_ONCE * TRIALS / (meter() - before_s)


@contextmanager
def otree(folder: Path, postgres: Postgres) -> Iterator[Round]:
    """oTree pins old versions of our own libraries, so it gets an environment to itself."""
    programs, project, port = folder / "venv" / "bin", folder / "project", free_port()
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run([programs / "pip", "install", "-qq", *OTREE], check=True)
    shutil.copytree(Path(__file__).with_name("otree_peer"), project)
    (project / "_static").mkdir()
    env = os.environ | {"DATABASE_URL": postgres.new_database(), "OTREE_PRODUCTION": "1"}
    env["PATH"] = f"{programs}{os.pathsep}{env['PATH']}"
    quiet = {"cwd": project, "env": env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["otree", "resetdb", "--noinput"], check=True, **quiet)
    server = psutil.Popen(["otree", "prodserver", f"127.0.0.1:{port}"], **quiet)
    try:
        wait_until(lambda: any(each.status == "LISTEN" for each in server.net_connections()))
        meter = partial(cpu_s, server.pid, postgres.pid)
        yield lambda: asyncio.run(otree_round(f"http://127.0.0.1:{port}", meter))
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stored", type=int, default=1_000_000)
    stored = parser.parse_args().stored
    with ExitStack() as stack:
        use = stack.enter_context
        folder, postgres = Path(use(tempfile.TemporaryDirectory())), use(Postgres())
        voices = write_corpus(folder / "voices", n_speakers=TRIALS, seed=0, duration_s=1)
        small, large = use(open_study(voices, postgres)), use(open_study(voices, postgres))
        contenders = {
            "oTree 6.0.15": use(otree(folder, postgres)),
            "voxage": use(voxage(small, postgres)),
            f"voxage, {stored:,} judgments stored": use(voxage(large, postgres, stored)),
        }
        # Taken in turns, so that a slow spell falls on all alike. The first turn warms up.
        turns = [[one_round() for one_round in contenders.values()] for _ in range(ROUNDS + 1)][1:]
    rates = dict(zip(contenders, zip(*turns, strict=True), strict=True))
    peer = statistics.median(rates["oTree 6.0.15"])
    print(
        "| Server | Judgments a CPU-second | Range of 5 rounds | Times oTree |\n|---|---|---|---|"
    )
    for name, each in rates.items():
        rate = statistics.median(each)
        print(f"| {name} | {rate:,.0f} | {min(each):,.0f}-{max(each):,.0f} | {rate / peer:.1f} |")


if __name__ == "__main__":
    main()
