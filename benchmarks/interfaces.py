"""How long do the ready model and experiments take, by command, through the server and in Python?

A command is timed from starting Python to its exit. The server and the Python session are running
already, and have done the same kind of work once. `ready` hears real speech with its default
encoder. `small` and `large` are rehearsals of a Latin square of three rates, on SQLite.
"""

import argparse
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import soundfile

from benchmarks.checkouts import Installation
from benchmarks.judgment_runs import print_table
from tests.support.admin import bearer
from tests.support.listening import write_tones
from tests.support.needs import CHECKOUT
from tests.support.processes import VOXAGE, Server
from voxage.analysis import human, machine, report
from voxage.analysis.corpus.audio import load
from voxage.app.settings import Settings
from voxage.app.storage import open_store

LATIN_SQUARE = '[design]\npool = "all"\nconditions = ["rate"]\nmax_trials = 50'


def seconds(action, *arguments, **options):
    started_s = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started_s


@contextmanager
def signed_in(own):
    with closing(open_store(Settings(home=own.home))) as store:
        headers = bearer(store)
    hooks = {"response": [httpx.Response.raise_for_status]}
    with (
        Server(store.settings) as server,
        httpx.Client(base_url=server.url, headers=headers, timeout=600, event_hooks=hooks) as page,
    ):
        yield page


def ready(own, data):
    recordings = sorted((data / "accent-archive-mp3").resolve().glob("*.mp3"))
    folder = own.home.parent
    for name, path in (("first.wav", recordings[0]), ("clip.wav", recordings[1])):
        soundfile.write(folder / name, load(path, 16_000).samples[32_000:112_000], 16_000)
    machine.predict(folder / "first.wav")  # This also downloads the encoder.

    def ask(page, name):
        reply = page.post("/api/admin/estimates", content=(folder / name).read_bytes())
        assert '"estimate"' in reply.text, reply.text

    with signed_in(own) as page:
        ask(page, "first.wav")
        through_page = seconds(ask, page, "clip.wav")
    clip, many = folder / "clip.wav", recordings[2:12]
    yield (
        "An age for one clip of 5 s",
        [own.seconds("predict", clip), through_page, seconds(machine.predict, clip)],
    )
    yield (
        "Ages for ten clips of about 25 s",
        [own.seconds("predict", *many), None, seconds(machine.predict, many)],
    )


def experiment(own, speakers, listeners):
    folder, api = own.home.parent, "/api/admin/studies/rates"
    manifest = write_tones(folder / "tones", speakers, 3, 0.2, rate=["slow", "natural", "fast"])
    (folder / "rates.toml").write_text(LATIN_SQUARE)
    own.run(VOXAGE, "corpus", "import", manifest, "--name=tones")
    create = ["study", "create", "rates", "--corpus=tones", "--config=rates.toml", "--rehearsal"]
    draft = {"corpus": "tones", "protocol": LATIN_SQUARE}

    with signed_in(own) as page:

        def again(path):
            page.get(f"{api}/exports/labels")  # starts the process that computes
            return seconds(page.get, path)

        page.post("/api/admin/studies", json=draft | {"name": "first"})
        by_page = seconds(page.post, "/api/admin/studies", json=draft | {"name": "second"})
        yield f"A draft of {3 * speakers:,} items", [own.seconds(*create), by_page, None]
        own.run(VOXAGE, "study", "open", "rates")
        simulate = ["study", "simulate", "rates", "--listeners", listeners, "--effect=rate=slow:3"]
        yield f"Simulating {listeners:,} listeners", [own.seconds(*simulate), None, None]

        own.run(VOXAGE, "export", "rates", "judgments", "--out=judgments.csv")
        table = human.read_judgments(folder / "judgments.csv").table
        size = f"{len(table):,} judgments"
        report.human_report(human.analyze(table[:500], human.AnalysisSettings(mcmc=False)))
        yield (
            f"Labels by item, {size}",
            [
                own.seconds("export", "rates", "labels", "--out=labels.csv"),
                again(f"{api}/exports/labels"),
                seconds(human.perceptual_labels, table),
            ],
        )
        yield (
            f"The test of rate, {size}",
            [
                own.seconds("analyze", "judgments.csv", "--by=rate"),
                again(f"{api}/effects?by=rate"),
                seconds(human.effects, table, "rate"),
            ],
        )
        by_rate = human.AnalysisSettings(by="rate").for_a_report()
        yield (
            f"The report with that test, {size}",
            [
                own.seconds("report", "rates", "--out=report.html"),
                again(f"{api}/exports/report"),
                seconds(lambda: report.human_report(human.analyze(table, by_rate))),
            ],
        )
        door = ["/api/studies/rates/listeners"]
        enrolments = [seconds(page.post, *door, json={"consent": True}) for _ in range(11)]
        yield f"An enrolment, {3 * speakers:,} items", [None, sorted(enrolments)[5], None]


PARTS = {
    "ready": ready,
    "small": lambda own, _: experiment(own, speakers=26, listeners=45),
    "large": lambda own, _: experiment(own, speakers=1_000, listeners=2_000),
}


def measure(part, data):
    with tempfile.TemporaryDirectory() as scratch:
        for what, times in PARTS[part](Installation(CHECKOUT, Path(scratch) / "home"), data):
            yield what, *("" if each is None else f"{each:.2f}" for each in times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    given = parser.parse_args()
    rows = [row for part in given.parts for row in measure(part, given.data)]
    print_table(["Seconds", "Command", "Server", "Python"], rows)


if __name__ == "__main__":
    main()
