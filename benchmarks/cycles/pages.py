"""Simulated annotators who call the server as the question page does; see sync.js and pictures.js in static/annotation.

One call is under way at a time, and takes every answer that waits. The images of all dealt questions load ahead.
"""

import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchmarks.cycles.browsers import Browser, Failed

ANSWER_EVERY, JOINING_SECONDS = 5, 20
#: The page's own, in seconds.
CALL_LIMIT, FIRST_RETRY, LONGEST_RETRY, POLL = 15, 0.25, 4, 4
IMAGE_LIMIT, SECOND_IMAGE_LIMIT, IMAGE_PAUSE = 8, 15, 1
#: How long after a run's end its answers may still arrive.
PATIENCE = 60
Json = dict[str, Any]


class Cycle(NamedTuple):
    """`due` is when the annotator meant to answer, so a wait for the question or its images counts too."""

    due: float
    acknowledged: float


@dataclass
class Record:
    cycles: list[Cycle] = field(default_factory=list)
    tickets: list[str] = field(default_factory=list)
    image_seconds: list[float] = field(default_factory=list)
    image_addresses: set[str] = field(default_factory=set)
    errors: Counter[str] = field(default_factory=Counter)
    due: int = 0


class Page:
    def __init__(self, port: int, record: Record, *, images: bool) -> None:
        self.browser, self._record, self._shows_images = Browser(port), record, images
        self._headers = "Content-Type: application/json\r\n"
        self._ahead: list[Json] = []
        self._images: dict[str, asyncio.Task[bool]] = {}
        #: By ticket: an answer, and when it was due.
        self._outbox: dict[str, tuple[Json, float]] = {}
        self._replied, self._call_wanted = asyncio.Event(), asyncio.Event()

    async def join(self, invite: str) -> None:
        while True:
            try:
                joined = await self._post("join", {"invite": invite, "consent": True, "simulated": True})
                break
            except Failed as error:
                self._record.errors[f"join: {error}"] += 1
                await asyncio.sleep(LONGEST_RETRY)
        self._headers += f"Authorization: Bearer {joined['token']}\r\n"
        self._syncing = asyncio.create_task(self._sync())
        await self._next_question()

    async def answer_at(self, moments: list[float]) -> None:
        """Answer at each moment, or as soon after it as a question is on screen."""
        for due in moments:
            await asyncio.sleep(due - time.monotonic())
            question = await self._next_question()
            self._ahead = [each for each in self._ahead if each != question]
            value = random.choice((1, 2, 3, 4) if question["task"] == "rating" else ("left", "right"))
            answer = {"ticket": question["ticket"], "values": {"match": value}, "ms": 4000, "hidden_ms": 0}
            self._outbox[question["ticket"]] = answer, due
            self._call_wanted.set()
        while self._outbox:
            await self._next_reply()

    def close(self) -> None:
        for task in (self._syncing, *self._images.values()):
            task.cancel()
        self.browser.close()

    async def _next_question(self) -> Json:
        while not self._ahead:
            await self._next_reply()
        question = self._ahead[0]
        await self._await_images(question)
        return question

    async def _next_reply(self) -> None:
        self._replied.clear()
        await self._replied.wait()

    async def _post(self, call: str, body: Json) -> Json:
        line, content = f"POST /api/v1/{call}", json.dumps(body).encode()
        return json.loads((await self.browser.request(line, CALL_LIMIT, self._headers, content)).body)

    async def _sync(self) -> None:
        failures = 0
        while True:
            self._call_wanted.clear()
            try:
                reply = await self._post("next", {"answers": [each for each, _ in self._outbox.values()]})
            except Failed as error:
                self._record.errors[f"call: {error}"] += 1
                wait: float | None = min(FIRST_RETRY * 2**failures, LONGEST_RETRY) * random.uniform(0.5, 1)
                failures += 1
            else:
                self._take(reply)
                failures, wait = 0, POLL if reply["state"] == "waiting" else None
            try:
                await asyncio.wait_for(self._call_wanted.wait(), wait)
            except TimeoutError:
                continue

    def _take(self, reply: Json) -> None:
        for ticket in reply["saved"]:
            self._record.cycles.append(Cycle(self._outbox.pop(ticket)[1], time.monotonic()))
            self._record.tickets.append(ticket)
        for rejection in reply["rejected"]:
            del self._outbox[rejection["ticket"]]
            self._record.errors[rejection["reason"]] += 1
        self._ahead = [each for each in reply["questions"] if each["ticket"] not in self._outbox]
        for question in self._ahead:
            for address in self._addresses(question) - self._images.keys():
                self._images[address] = asyncio.create_task(self._load(address, IMAGE_LIMIT))
        wanted = {address for question in self._ahead for address in self._addresses(question)}
        self._images = {key: task for key, task in self._images.items() if key in wanted or not task.done()}
        self._replied.set()

    def _addresses(self, question: Json) -> set[str]:
        return {side["image"] for side in question["sides"] if self._shows_images}

    async def _await_images(self, question: Json) -> None:
        """An image that failed is tried again only now that its question is due."""
        for address, first_try in [(each, self._images[each]) for each in self._addresses(question)]:
            loaded = await first_try
            while not loaded:
                await asyncio.sleep(IMAGE_PAUSE)
                loaded = await self._load(address, SECOND_IMAGE_LIMIT)

    async def _load(self, address: str, limit: float) -> bool:
        began = time.monotonic()
        try:
            fetched = await self.browser.load_image(address, limit)
        except Failed as error:
            self._record.errors[f"image: {error}"] += 1
            return False
        if fetched:
            self._record.image_seconds.append(time.monotonic() - began)
            self._record.image_addresses.add(address)
        return True


async def gather_crowd(port: int, invite: str, size: int, record: Record, *, images: bool) -> list[Page]:
    """Have new annotators join, with empty caches, and wait until each sees a question."""

    async def arrive(number: int) -> Page:
        await asyncio.sleep(JOINING_SECONDS * number / size)
        await (page := Page(port, record, images=images)).join(invite)
        return page

    async with asyncio.timeout(JOINING_SECONDS + PATIENCE):
        return await asyncio.gather(*map(arrive, range(size)))


async def answer_for(
    crowd: list[Page], seconds: float, record: Record, meanwhile: Callable[[], Awaitable[None]]
) -> None:
    """Have everyone answer on a schedule that no slow reply can shift."""
    start, work = time.monotonic(), [asyncio.ensure_future(meanwhile())]
    for page in crowd:
        first = start + random.uniform(0, ANSWER_EVERY)
        moments = [first + ANSWER_EVERY * turn for turn in range(int(seconds // ANSWER_EVERY))]
        record.due += len(moments)
        work.append(asyncio.create_task(page.answer_at(moments)))
    finished, unfinished = await asyncio.wait(work, timeout=seconds + PATIENCE)
    for task in unfinished:
        task.cancel()
    for task in finished:
        task.result()
    for page in crowd:
        page.close()


def drained_at(cycles: list[Cycle], resumed: float, limit: float) -> float:
    """Find the first moment from `resumed` on at which no answer has been waiting for more than `limit`."""
    moment = resumed
    for due, acknowledged in sorted(cycles):
        if due + limit > moment:
            break
        moment = max(moment, acknowledged)
    return moment
