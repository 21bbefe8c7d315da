"""Many simulated listeners at once, over HTTP, who send again when a request fails."""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from urllib.parse import urljoin

import aiohttp

RETRY_AFTER_S = 0.5
MOST_TRIES = 240
PATIENCE = aiohttp.ClientTimeout(total=30)
"""The page also sends again after silence, as a server that dies may reset no connection."""


@dataclass
class Crowd:
    url: str
    study: str
    listeners: int
    arrive_within_s: float = 0
    think_s: float = 0
    most_trials: int = 10_000
    with_audio: bool = False
    when_all_enrolled: Callable[[], None] | None = None
    """If given, nobody answers before it has been called."""

    acknowledged: dict[int, int] = field(default_factory=dict)
    """Each trial's estimate, once the server has said that it is stored."""
    failures: int = 0
    latencies_s: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def run(self):
        async def everyone():
            self._gate = asyncio.Barrier(self.listeners)
            await asyncio.gather(*(self._sit(Random(seed)) for seed in range(self.listeners)))

        asyncio.run(everyone())
        return self

    async def _sit(self, rng):
        await asyncio.sleep(rng.uniform(0, self.arrive_within_s))
        about = {"consent": True, "age": rng.randint(18, 70), "sex": rng.choice(["female", "male"])}
        # One connection each, kept open between answers, as a browser's is.
        connector = aiohttp.TCPConnector(keepalive_timeout=60)
        async with aiohttp.ClientSession(connector=connector, timeout=PATIENCE) as browser:
            door = f"{self.url}/api/studies/{self.study}/listeners"
            about["request_key"] = secrets.token_hex(16)
            reply = await self._send(browser, "enrol", "POST", door, about)
            browser.headers["Authorization"] = f"Bearer {reply['token']}"
            if self.when_all_enrolled and await self._gate.wait() == self.listeners - 1:
                self.when_all_enrolled()
            for _ in range(self.most_trials):
                if reply["trial"] is None:
                    return
                reply = await self._rate(browser, reply["trial"], rng)

    async def _rate(self, browser, trial, rng):
        if self.with_audio:
            await self._send(browser, "audio", "GET", urljoin(self.url, trial["audio_url"]))
        await asyncio.sleep(self.think_s * rng.uniform(0.5, 1.5))
        estimate = rng.randint(trial["min"], trial["max"])
        answer = {"estimate": estimate, "plays": 1, "listened_ms": 5200, "response_ms": 6100}
        answer |= {"noise": "low"} if trial["asks_noise"] else {}
        url = f"{self.url}/api/trials/{trial['id']}/judgment"
        reply = await self._send(browser, "answer", "PUT", url, answer)
        assert trial["id"] not in self.acknowledged, "an acknowledged trial was asked again"
        self.acknowledged[trial["id"]] = estimate
        return reply

    async def _send(self, browser, kind, method, url, body=None):
        for _ in range(MOST_TRIES):
            started_s = time.perf_counter()
            try:
                async with browser.request(method, url, json=body) as reply:
                    content = await reply.read()
                    if reply.status == 200:
                        self.latencies_s[kind].append(time.perf_counter() - started_s)
                        return await reply.json() if body else content
                    assert reply.status in (502, 503), f"{method} {url}: {reply.status} {content}"
            except (aiohttp.ClientError, TimeoutError):
                pass
            self.failures += 1
            await asyncio.sleep(RETRY_AFTER_S)
        raise TimeoutError(f"{method} {url} failed {MOST_TRIES} times")
