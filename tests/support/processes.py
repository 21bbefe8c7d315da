"""Run the `voxage` command, and its server, as users do."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from tests.support.needs import ON_WINDOWS

VOXAGE = str(Path(sys.executable).with_name("voxage"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


def environment(settings):
    return os.environ | settings.as_environment()


def voxage(settings, *arguments, **options):
    command = [VOXAGE, *map(str, arguments)]
    options |= {"env": environment(settings), "capture_output": True, "encoding": "utf-8"}
    return subprocess.run(command, check=False, **options)


def wait_until(condition, timeout_s=60, interval_s=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout_s} s"
        time.sleep(interval_s)
    return value


def have_ended(processes):
    """An orphan that nobody has reaped yet has ended too."""
    try:
        return all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes)
    except psutil.NoSuchProcess:
        return False


class Server:
    """A serving command (by default `voxage serve --no-worker`) that keeps its port on restart."""

    def __init__(self, settings, *arguments, port=None, program=VOXAGE):
        self.settings = settings
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        arguments = arguments or ("serve", "--no-worker")
        self.command = [program, *map(str, arguments), "--port", str(self.port)]
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - read after the server has gone

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def output(self):
        self._log.seek(0)
        return self._log.read().decode()

    def start(self):
        self.process = subprocess.Popen(
            self.command,
            env=environment(self.settings),
            cwd=tempfile.gettempdir(),
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )
        try:
            with httpx.Client(base_url=self.url, verify=False, timeout=60) as client:
                wait_until(lambda: self._answers(client), timeout_s=120)
        except BaseException:
            self.kill()
            raise

    def stop(self):
        """Press Ctrl-C. Windows cannot press it for one process alone, so there it is killed."""
        self.process.send_signal(signal.SIGTERM if ON_WINDOWS else signal.SIGINT)
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self, client):
        assert self.process.poll() is None, f"the server ended:\n{self.output}"
        try:
            return client.get("/healthz").is_success
        except httpx.TransportError:
            return False
