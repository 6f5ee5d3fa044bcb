"""Asks a system the questions, several at a time, with a timeout and retries for each."""

import asyncio
import json
import random
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import cycle, islice
from typing import Any, Protocol

from msgspec.structs import replace

from ledger.collect.failures import Failed
from ledger.collect.receiver import Receiver
from ledger.collect.records import HISTORY, SESSION, Collecting, Reply, Session, Turn
from ledger.collect.replies import answer_of
from ledger.collect.sessions import request_for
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
    def __init__(self, system: System, options: Collecting, names: Mapping[str, str]) -> None:
        self._system, self._options, self._names = system, options, names
        self._secrets = sorted(set(system.secrets), key=len, reverse=True)

    def ask(self, sessions: Sequence[Session], on_reply: OnReply) -> None:
        """Runs the event loop in a thread, so that Ctrl-C acts at once and notebooks work."""
        done: Future[None] = Future()
        stop: Future[None] = Future()

        async def until_stopped() -> None:
            work = asyncio.ensure_future(self._all(sessions, on_reply))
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

    async def _all(self, sessions: Sequence[Session], on_reply: OnReply) -> None:
        async def work(queue: Iterator[Session], on_reply: OnReply) -> None:
            for session in queue:
                await self._session(session, on_reply)

        async def ask_all(queue: list[Session], on_reply: OnReply) -> None:
            shared, workers = iter(queue), min(self._options["concurrency"], len(queue))
            await asyncio.gather(*(work(shared, on_reply) for _ in range(workers)))

        first_turns = (replace(session, turns=session.turns[:1]) for session in cycle(sessions))
        try:
            await ask_all(list(islice(first_turns, self._options["warmup"])), lambda *_: None)
            await ask_all(list(sessions), on_reply)
        finally:
            await self._system.close()

    async def _session(self, session: Session, on_reply: OnReply) -> None:
        session_id, history = str(uuid.uuid4()), list[dict[str, str | None]]()
        for turn in session.turns:
            shared: dict[str, Any] = {SESSION: session_id}
            if session.is_conversation:
                shared[HISTORY] = [dict(earlier) for earlier in history]
            reply = await self._turn(turn, session.trial, request_for(turn, self._names, shared))
            on_reply(session, reply)
            if session.is_conversation:
                answer = answer_of(reply, self._options["columns"])
                history.append({"question": turn.question, "answer": answer})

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
                why = self._error_text(failure)
                if failure.transient and len(retries) < self._options["retries"]:
                    backoff = FIRST_WAIT * 2 ** min(len(retries), 10) * random.uniform(1, 1.25)
                    wait = min(max(backoff, failure.retry_after), LONGEST_WAIT)
                    retries.append(f"{why}; asked again after {wait:.1f} s")
                    await asyncio.sleep(wait)
                    continue
            timings = receiver.elapsed_ms, None if why else receiver.first_token_ms
            kept = {} if why else fields
            return Reply(turn.case_id, trial, status, why, kept, *timings, tuple(retries))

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

    def _error_text(self, failure: Failed) -> str:
        why = str(failure).encode(errors="replace").decode()
        for secret in self._secrets:
            why = why.replace(secret, _HIDDEN).replace(json.dumps(secret)[1:-1], _HIDDEN)
        return why if len(why) <= _LONGEST_ERROR else why[:_LONGEST_ERROR] + "…"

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
