"""Run the web application under uvicorn."""

import gc
import os
import signal
import socket
import sys
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING

import uvicorn
from uvicorn.supervisors import Multiprocess

from voxage.analysis.errors import InputError

from ..jobs.children import end_within, when_parent_dies

if TYPE_CHECKING:
    from fastapi import FastAPI

_BACKLOG = 2048
_FINISH_REQUESTS_S = 5


def listen(host: str, port: int) -> socket.socket:
    """Take the port before any slow work, so that a clash is told at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. If voxage is already "
            "running there, use that one; otherwise choose another --port or --host."
        ) from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def serve_until_stopped(listening: socket.socket, processes: int = 1) -> None:
    """Serve until Ctrl-C or SIGTERM, and finish the requests that are under way."""
    config = uvicorn.Config(
        f"{__name__}:process_app",
        factory=True,
        workers=processes,
        backlog=_BACKLOG,
        access_log=False,  # it would record listeners' addresses
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_keep_alive=75,  # longer than a listener takes over one clip
        timeout_graceful_shutdown=_FINISH_REQUESTS_S,
        timeout_worker_healthcheck=30,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if processes > 1:
            Multiprocess(config, sockets=[listening]).run()
        else:
            uvicorn.Server(config).run(sockets=[listening])


def process_app() -> "FastAPI":
    """The application of one web process, which lets go of the port if its supervisor dies."""
    from .server import create_app

    _limit_the_wait_on(signal.SIGINT)
    _limit_the_wait_on(signal.SIGTERM)
    when_parent_dies(lambda: os.kill(os.getpid(), signal.SIGTERM))
    app = create_app()
    gc.freeze()  # or every listener would wait while the collector walks the libraries' objects
    gc.set_threshold(2_000)  # in many short pauses, where a command prefers few long ones
    # An enrolment holds the study's lock across a dozen queries, and after each it waits for
    # Python's own lock. By default that takes up to 5 ms a time.
    sys.setswitchinterval(0.0005)
    return app


def _limit_the_wait_on(stopping: signal.Signals) -> None:
    stop_serving = signal.getsignal(stopping)
    assert callable(stop_serving)  # it is uvicorn's

    def handle(number: int, frame: FrameType | None) -> None:
        end_within(_FINISH_REQUESTS_S + 3)
        stop_serving(number, frame)

    signal.signal(stopping, handle)
