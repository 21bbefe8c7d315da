"""How long can an admin keep a listener waiting, with 100,000 answers stored?

Listeners answer without a pause through a real server, while another process does each action on
a corpus of 5,000 clips. Then people enrol on that corpus and never answer. Each figure is the
slowest answer during that action.
"""

import argparse
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

import httpx
from sqlalchemy import update

from tests.support.crowding import admin_actions, crowded_study
from tests.support.listening import ApiListener, small_study
from tests.support.postgres import Postgres
from tests.support.processes import Server
from voxage.app.schema.base import now
from voxage.app.schema.listening import listener
from voxage.app.services.studies import get_study
from voxage.app.settings import Settings
from voxage.app.storage import open_store


def keep_answering(url, study, stop):
    """When each answer was sent, and how long the server took."""
    answers = []
    with httpx.Client(base_url=url, timeout=120) as client:
        while not stop.is_set():
            person = ApiListener.enrol(client, study)
            while person.trial and not stop.wait(0.02):
                sent_s = time.perf_counter()
                person.answer()
                answers.append((sent_s, time.perf_counter() - sent_s))
    return answers


def lookers_in(store, url, count=73):
    """Each is dealt every clip of the large corpus, and answers none."""
    study = get_study(store, "more")
    with httpx.Client(base_url=url, timeout=120) as client:
        yield f"{count} enrol", lambda: [ApiListener.enrol(client, study) for _ in range(count)]
        with store.write() as connection:
            lapse = update(listener).where(listener.c.study_id == study.id)
            connection.execute(lapse.values(held_until=now()))
        yield "their places are released", lambda: ApiListener.enrol(client, study)


def slowest_answers(store, clips):
    crowded, spans, stop = crowded_study(store), {}, threading.Event()
    live = small_study(store, '[design]\npool = "all"', speakers=50)
    with Server(store.settings) as server, ThreadPoolExecutor(1) as background:
        answering = background.submit(keep_answering, server.url, live, stop)
        try:
            time.sleep(2)  # the server's first answers are slow by themselves
            actions = chain(admin_actions(store, crowded, clips), lookers_in(store, server.url))
            for name, action in actions:
                started_s = time.perf_counter()
                action()
                time.sleep(0.1)
                spans[name] = started_s, time.perf_counter()
        finally:
            stop.set()
    for name, (start_s, end_s) in spans.items():
        yield name, max(s for sent_s, s in answering.result() if start_s - s < sent_s < end_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="instead of SQLite")
    parser.add_argument("--clips", type=int, default=5_000)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "home"
        url = stack.enter_context(Postgres()).new_database() if arguments.postgresql else None
        store = stack.enter_context(closing(open_store(Settings(home=home, database_url=url))))
        print("| Action | Slowest answer, ms |\n|---|---|")
        for name, seconds in slowest_answers(store, arguments.clips):
            print(f"| {name} | {seconds * 1000:.0f} |")


if __name__ == "__main__":
    main()
