"""Asks a system the questions, several at a time, with a timeout and retries for each."""

import asyncio
import json
import random
import threading
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import cycle, islice
from typing import Any, Protocol

from msgspec.structs import replace

from ledger.collect import transcript
from ledger.collect.bodies import Bodies
from ledger.collect.failures import Failed
from ledger.collect.receiver import Receiver
from ledger.collect.records import Collecting, History, Reply, Session, Turn
from ledger.collect.replies import ReplyReader
from ledger.collect.sessions import spread
from ledger.formats.parsing.json_text import storable
from ledger.model.runs import Status

FIRST_WAIT, LONGEST_WAIT = 0.5, 60
_LONGEST_ERROR = 500
# A shorter secret is hidden in errors alone: in an answer, it could be an ordinary word.
_SHORTEST_SECRET = 8
_HIDDEN = "[hidden]"

OnReply = Callable[[Session, Reply], None]


class System(Protocol):
    # The journal records `name`. `identity` may hold a key, so it only picks the resume file.
    name: str
    identity: str
    secrets: list[str]

    async def ask(self, request: dict[str, Any], receiver: Receiver) -> None: ...

    async def close(self) -> None: ...


class Asker:
    def __init__(
        self, system: System, options: Collecting, bodies: Bodies, reader: ReplyReader
    ) -> None:
        self._system, self._options, self._bodies, self._reader = system, options, bodies, reader
        self._secrets = sorted(set(system.secrets), key=len, reverse=True)
        self.identity, self.has_answer = system.identity, False
        # Why each question failed, of those asked in this try.
        self.errors: list[str] = []

    def ask(self, sessions: Sequence[Session], on_reply: OnReply, give_up_after: int) -> None:
        """Asks every session, unless about `give_up_after` fail before any is answered.

        The event loop runs in a thread, so that Ctrl-C acts at once and notebooks work.
        """
        done: Future[None] = Future()
        stop: Future[None] = Future()

        async def until_stopped() -> None:
            work = asyncio.ensure_future(self._all(sessions, on_reply, give_up_after))
            await asyncio.wait([work, asyncio.wrap_future(stop)], return_when="FIRST_COMPLETED")
            work.cancel()
            try:
                await work
                done.set_result(None)
            except BaseException as error:
                done.set_exception(error)

        thread = threading.Thread(target=lambda: asyncio.run(until_stopped()), daemon=True)
        thread.start()
        try:
            done.result()
        finally:
            stop.cancel()
            thread.join(1)

    async def _all(self, sessions: Sequence[Session], on_reply: OnReply, limit: int) -> None:
        first_turns = (replace(session, turns=session.turns[:1]) for session in cycle(sessions))
        waiting = deque(sessions)
        try:
            warmup = deque(islice(first_turns, 0 if self.has_answer else self._options["warmup"]))
            await self._drain(warmup, lambda *_: None, stops_at_failure=limit > 0)
            self.errors.clear()
            await self._drain(waiting, on_reply, stops_at_failure=limit > 0)
            if waiting and not self.has_answer:
                # The first cases may share a fault, so others are tried from all over the suite.
                asked = len(sessions) - len(waiting)
                sample = spread(list(waiting), max(limit - asked, limit // 2))
                waiting = deque(session for session in waiting if session not in sample)
                await self._drain(deque(sample), on_reply)
            if self.has_answer:
                await self._drain(waiting, on_reply)
        finally:
            await self._system.close()

    async def _drain(
        self, queue: deque[Session], on_reply: OnReply, *, stops_at_failure: bool = False
    ) -> None:
        """With `stops_at_failure`, starts no more once one has failed with none answered yet."""
        stopped = False

        async def work() -> None:
            nonlocal stopped
            while queue and not stopped:
                await self._session(queue.popleft(), on_reply)
                stopped = stopped or (stops_at_failure and not self.has_answer)

        workers = min(self._options["concurrency"], len(queue))
        await asyncio.gather(*(work() for _ in range(workers)))

    async def _session(self, session: Session, on_reply: OnReply) -> None:
        session_id = str(uuid.uuid4())
        history: History | None = [] if session.is_conversation else None
        for turn in session.turns:
            request = self._bodies.build(turn, session_id, history)
            reply = await self._turn(turn, session.trial, request)
            if (error := self._reader.error(reply)) is None:
                self.has_answer = True
            else:
                self.errors.append(error)
            on_reply(session, reply)
            if history is not None:
                history.append({"question": turn.question, "answer": self._reader.answer(reply)})

    async def _turn(self, turn: Turn, trial: int, request: dict[str, Any]) -> Reply:
        retries: list[str] = []
        while True:
            receiver, why = Receiver(self._options["columns"]), None
            status: Status = "error"
            try:
                fields = await self._attempt(request, receiver)
                status = "ok"
            except TimeoutError:
                status, why = "timeout", f"no whole answer in {self._options['timeout']:g} s"
            except Failed as failure:
                why = self._shown(str(failure), _LONGEST_ERROR)
                if failure.transient and len(retries) < self._options["retries"]:
                    backoff = FIRST_WAIT * 2 ** min(len(retries), 10) * random.uniform(1, 1.25)
                    wait = min(max(backoff, failure.retry_after), LONGEST_WAIT)
                    retries.append(f"{why}; asked again after {wait:.1f} s")
                    await asyncio.sleep(wait)
                    continue
            timings = receiver.elapsed_ms, None if why else receiver.first_token_ms
            kept = {} if why else fields
            reply = Reply(turn.case_id, trial, status, why, kept, *timings, tuple(retries))
            return self._with_transcript(reply, receiver) if self._options["smoke"] else reply

    def _with_transcript(self, reply: Reply, receiver: Receiver) -> Reply:
        sent = self._without_secrets(receiver.transcript.sent)
        received = self._shown(receiver.transcript.received, transcript.SHOWN)
        return replace(reply, protocol=receiver.protocol, sent=sent, received=received)

    async def _attempt(self, request: dict[str, Any], receiver: Receiver) -> dict[str, Any]:
        try:
            async with asyncio.timeout(self._options["timeout"]):
                await self._system.ask(request, receiver)
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise Failed("the function cancelled itself") from None
        receiver.stop()
        if receiver.elapsed_ms > self._options["timeout"] * 1000:  # It blocked the event loop.
            raise TimeoutError
        with suppress(ValueError):
            fields: dict[str, Any] = self._without_secrets(storable(receiver.fields()))
            return fields
        raise Failed("the reply is nested too deeply")

    def _shown(self, text: str, most: int) -> str:
        """The text with every secret hidden, cut to `most` characters."""
        text = text.encode(errors="replace").decode()
        for secret in self._secrets:
            text = text.replace(secret, _HIDDEN).replace(json.dumps(secret)[1:-1], _HIDDEN)
        return text if len(text) <= most else text[:most] + "…"

    def _without_secrets(self, value: Any) -> Any:
        if not self._secrets:
            return value
        if isinstance(value, dict):
            return dict(map(self._without_secrets, value.items()))
        if isinstance(value, list | tuple):
            return [self._without_secrets(item) for item in value]
        for secret in self._secrets if isinstance(value, str) else ():
            value = value.replace(secret, _HIDDEN) if len(secret) >= _SHORTEST_SECRET else value
        return value
