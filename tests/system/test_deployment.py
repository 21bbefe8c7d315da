"""Several web processes and workers on one PostgreSQL, behind the manual's nginx block,
and the Compose profile's Caddy.
"""

import os
import re
import shutil
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import httpx
import psutil
import pytest
import yaml
from playwright.sync_api import expect
from sqlalchemy import select

from tests.support.admin import follow_link, link_for
from tests.support.crowd import Crowd
from tests.support.listening import rows, small_study
from tests.support.needs import CHECKOUT, missing
from tests.support.processes import Server, free_port, have_ended, wait_until
from voxage.app.schema.jobs import job
from voxage.app.services import corpora, studies
from voxage.app.services.models import runs
from voxage.app.services.results import study_judgments
from voxage.app.settings import Settings
from voxage.app.storage import open_store

NGINX = """
daemon off; master_process off; pid nginx.pid; events {{ worker_connections 512; }}
http {{
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .; access_log off;
    upstream voxage {{ {servers} }}
    server {{ listen 127.0.0.1:{port}; {location} location / {{ return 404; }} }}
}}
"""


@contextmanager
def nginx(folder, port, servers):
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        missing("nginx is not installed")
    manual = (CHECKOUT / "docs" / "deployment.md").read_text("utf-8")
    location = re.search(r"```nginx\n(.*?)```", manual, re.S)[1].replace("127.0.0.1:8000", "voxage")
    upstream = " ".join(f"server 127.0.0.1:{server.port};" for server in servers)
    (folder / "nginx.conf").write_text(NGINX.format(servers=upstream, port=port, location=location))
    process = psutil.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        wait_until(process.net_connections)
        yield
    finally:
        process.terminate()
        process.wait()


@pytest.fixture
def store(postgres, tmp_path):
    url = f"http://127.0.0.1:{free_port()}/age"
    settings = Settings(
        home=tmp_path / "home", database_url=postgres.new_database(), public_url=url
    )
    with closing(open_store(settings)) as opened:
        yield opened


def test_processes_share_the_work_under_a_sub_path(store, voices, chromium, tmp_path):
    corpora.import_corpus(store, voices, "voices", synthetic=True)
    studies.create_study(store, "study", "voices", config="[design]\nmax_trials = 13")
    study, url = studies.open_study(store, "study"), store.settings.public_url

    with ExitStack() as running:
        commands = [("serve", "--workers=2"), ("serve",)]  # each brings a worker
        servers = [running.enter_context(Server(store.settings, *each)) for each in commands]
        running.enter_context(nginx(tmp_path, httpx.URL(url).port, servers))
        for number in range(4):
            runs.queue_run(store, study, "null", name=f"null{number}")
        page = running.enter_context(chromium.new_page())
        refused = []
        page.on("response", lambda reply: reply.status >= 400 and refused.append(reply.url))
        page.goto(f"{url}/s/study", wait_until="networkidle")
        follow_link(page, url + link_for(store, next_path="/admin/studies/study"))

        crowd = running.enter_context(ThreadPoolExecutor(1)).submit(
            Crowd(url, "study", listeners=40, with_audio=True).run
        )
        assert (len(crowd.result().acknowledged), crowd.result().failures) == (40 * 13, 0)
        expect(page.locator("main")).to_contain_text("520", timeout=60_000)
        assert refused == []
        wait_until(lambda: not any(each.is_pending for each in runs.list_runs(store, study)), 300)

        # Killed outright, a server must take its processes along, or it could not be restarted.
        family = psutil.Process(servers[0].process.pid).children(recursive=True)
        servers[0].kill()
        wait_until(lambda: have_ended(family))

    assert set(study_judgments(store, study).groupby("speaker").size()) == {10}
    outcomes = select(job.c.state, job.c.attempts).where(job.c.kind == "train")
    assert rows(store, outcomes) == [("done", 1)] * 4


@contextmanager
def caddy(folder, public_url, server):
    """The Compose service's own command and Caddyfile, kept to loopback and to this folder."""
    if not shutil.which("caddy"):
        missing("Caddy is not installed")
    private = f"admin off\ndefault_bind 127.0.0.1\nhttp_port {free_port()}\nlocal_certs"
    config = (CHECKOUT / "Caddyfile").read_text("utf-8").replace("admin off", private)
    (folder / "Caddyfile").write_text(config.replace("web:8000", f"127.0.0.1:{server.port}"))
    service = yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text("utf-8"))["services"][
        "caddy"
    ]
    command = [p.replace("$$", "$").replace("/etc/caddy", str(folder)) for p in service["command"]]
    places = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder))
    variables = os.environ | places | {"VOXAGE_PUBLIC_URL": public_url}
    with (folder / "log").open("w") as log:
        process = psutil.Popen(command, env=variables, stdout=log, stderr=log)
    try:
        wait_until(
            lambda: process.poll() or "certificate obtained" in (folder / "log").read_text("utf-8")
        )
        assert process.poll() is None, (folder / "log").read_text("utf-8")
        yield ssl.create_default_context(cafile=next(folder.rglob("root.crt")))
    finally:
        process.terminate()
        process.wait()


def test_caddy_gives_https_and_no_redirect_leaves_it(tmp_path):
    url = f"https://localhost:{free_port()}/age"
    with closing(open_store(Settings(home=tmp_path / "home", public_url=url))) as store:
        study = small_study(store)
    link = f"{url}/s/{study.name}?PROLIFIC_PID=abc"
    with (
        Server(store.settings) as server,
        caddy(tmp_path, url, server) as trusted,
        httpx.Client(verify=trusted, timeout=60) as client,
    ):
        assert client.get(link).is_success
        assert client.get(link.replace("?", "/?")).headers["location"] == link
        # As through a proxy that says nothing of the scheme or the host.
        direct = client.get(f"{server.url}/s/{study.name}/?PROLIFIC_PID=abc")
        assert direct.headers["location"] == link
