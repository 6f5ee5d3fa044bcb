"""Collecting over HTTP, from a real server on loopback."""

import threading
import time
from pathlib import Path

import pytest

from tests.collect.server import serving
from tests.collect.streams import NDJSON, SSE, events
from tests.support import refused


def ask(book, reply, **options):
    with serving(reply) as server:
        book.collect("run", url=server.url, **options)
    return book.run("run").results[0], server.requests


def test_json_with_the_systems_own_names(suite):
    reply = {"status": 200, "data": {"choices": [{"text": "a fee"}], "docs": ["d1"]}}
    result, requests = ask(
        suite("a", tenant_id="acme"),
        lambda exchange: exchange.json(reply),
        send={"question": "query", "sessionId": "-"},
        columns={"data.choices.0.text": "answer", "data.docs": "retrieved", "status": "-"},
    )
    assert requests == [{"query": "a", "tenant_id": "acme"}]
    assert (result.answer, result.context_document_ids) == ("a fee", ["d1"])
    assert "first_token_ms" not in result.scores


TEXT = "费用 42\u2028fee"
STREAMS = {
    "tokens": (SSE, events({"token": "费用 "}, {"token": "42\u2028fee"})),
    "bare text": (SSE, [": hi\r\n\r\ndata: 费用\r\n\r\ndata:  \r\rdata:42\n\ndata: \u2028fee\n\n"]),
    "chat deltas": (
        SSE,
        [
            *events(*({"id": "x", "choices": [{"delta": {"content": c}}]} for c in TEXT)),
            "data: [DONE]\n\n",
        ],
    ),
    "typed": (
        SSE,
        events(
            {"type": "status", "content": "searching", "status": "busy"},
            {"type": "token", "content": "a draft"},
            {"type": "end", "answer": TEXT},
        ),
    ),
    "answer in pieces": (SSE, events({"answer": "费用 "}, {"answer": "42\u2028fee"})),
    "growing answer": (SSE, events({"answer": "费用"}, {"answer": TEXT})),
    "cut inside a character": (
        NDJSON,
        [bytes([b]) for b in '{"delta": "费用 42\u2028"}\r\n\n{"delta": "fee"}'.encode()],
    ),
}


@pytest.mark.parametrize("name", STREAMS)
def test_streams(suite, name):
    result, _ = ask(suite("a"), lambda exchange: exchange.stream(*STREAMS[name]))
    assert (result.error, result.answer, result.labels) == (None, TEXT, {})
    assert 0 < result.scores["first_token_ms"] <= result.scores["elapsed_ms"]


def test_a_streams_names_can_be_mapped(suite):
    chunks = ['event: sources\ndata: ["d1"]\n\n', *events({"out": "a "}, {"out": "fee"})]
    columns = {"out": "token", "sources": "retrieved"}
    result, _ = ask(suite("a"), lambda exchange: exchange.stream(SSE, chunks), columns=columns)
    assert (result.answer, result.context_document_ids) == ("a fee", ["d1"])


def test_the_first_token_is_the_first_text_not_the_first_event(suite):
    def chunks():
        yield from events({"hitType": "faq"}, {"token": ""})
        time.sleep(0.1)
        yield from events({"token": "a fee"})
        time.sleep(0.3)
        yield from events({"token": "."})

    result, _ = ask(suite("a"), lambda exchange: exchange.stream(SSE, chunks()))
    assert 100 <= result.scores["first_token_ms"] < result.scores["elapsed_ms"] - 10


def test_retries_back_off_and_are_recorded(suite):
    replies = [
        lambda exchange: exchange.json("busy", 429, {"Retry-After": "1"}),
        lambda exchange: exchange.send(b"", 503, {"Retry-After": "soon"}),
        lambda exchange: exchange.stream(SSE, events({"token": "half of "}), finish=False),
        lambda exchange: exchange.json({"answer": "a fee"}),
    ]
    result, requests = ask(suite("a"), lambda exchange: replies.pop(0)(exchange))
    assert (result.status, result.answer, requests) == ("ok", "a fee", requests[:1] * 4)
    first, second, third = (item.text for item in result.evidence if item.kind == "retry")
    assert first == 'HTTP 429 Too Many Requests: "busy"; asked again after 1.0 s'
    assert (second[:8], third[:19]) == ("HTTP 503", "RemoteProtocolError")


@pytest.mark.parametrize(
    ("reply", "asked", "error"),
    [
        (lambda e: e.send(b"\xff down", 500), 3, "HTTP 500 Internal Server Error"),
        (lambda e: e.drop(), 3, "RemoteProtocolError"),
        (lambda e: e.json({"detail": "no query"}, 422), 1, "no query"),
        (lambda e: e.send(b"", 307, {"Location": "/other"}), 1, "HTTP 307"),
        (lambda e: e.send(b"<html>Sign in"), 1, "not JSON: <html>Sign in"),
        (lambda e: e.send(b'"\xff"'), 1, "not utf-8 text"),
        (lambda e: e.json([1]), 1, "a list, not text or an object"),
        (lambda e: e.send(b'{"a":' * 200 + b"1" + b"}" * 200), 1, "nested too deeply"),
        (lambda e: e.send(b" " * (2**24 + 1)), 1, "larger than 16 MiB"),
        (lambda e: e.stream(SSE, []), 1, "the reply is empty"),
        (lambda e: e.stream(SSE, ['data: a\n\ndata: {"token": "f\n\n']), 1, "not JSON"),
        (lambda e: e.stream(SSE, ["data: a\n\nevent: error\ndata: no GPU\n\n"]), 1, "no GPU"),
        (lambda e: e.stream(NDJSON, ['{"token": "a"}\n{"error": "no GPU"}\n']), 1, "no GPU"),
    ],
)
def test_a_bad_reply_is_an_error(suite, reply, asked, error):
    result, requests = ask(suite("a"), reply, retries=2)
    assert (result.status, len(requests), result.scores["keyword_coverage"]) == (
        "error",
        asked,
        None,
    )
    assert error in result.error


def test_a_stream_that_never_ends_times_out(suite):
    over = threading.Event()

    def drip():
        while not over.wait(0.02):
            yield "data: more\n\n"

    result, requests = ask(suite("a"), lambda e: e.stream(SSE, drip()), timeout=0.5)
    over.set()
    assert (result.status, len(requests)) == ("timeout", 1)


def test_headers_come_from_the_environment_and_are_never_stored(suite, cli, monkeypatch):
    suite("echo", "denied")
    monkeypatch.setenv("RAG_AUTH", "Bearer made-up-token\n")
    seen = []

    def reply(exchange):
        seen.append(header := exchange.headers["Authorization"])
        if exchange.request["question"] == "denied":
            return exchange.json(f"bad key {header.split()[1]}", 401)
        return exchange.json({"answer": header, "metadata": {header: [header]}})

    with serving(reply) as server:
        url, header = f"{server.url}?key=made-up-key", "Authorization=RAG_AUTH"
        done = cli("collect", "--name", "run", "--url", url, "--header-env", header)
        typed = "Authorization=Bearer made-up-token"
        mistake = cli("collect", "--name", "run", "--url", url, "--header-env", typed)
    assert (done.code, seen) == (0, ["Bearer made-up-token"] * 2)
    assert "bad key [hidden]" in done.out
    assert (mistake.code, "unset or empty" in mistake.err) == (1, True)
    written = b"".join(path.read_bytes() for path in Path().iterdir())
    assert server.url.encode() in written
    assert b"made-up" not in written + (done.out + done.err + mistake.err).encode()


@pytest.mark.parametrize(
    ("reply", "columns", "said"),
    [
        ({"output": "a fee"}, {"output": "answer"}, "the fields are: output"),
        ({"answer": "a fee", "status": 200}, {"status": "-"}, "status: expected one of"),
    ],
)
def test_a_missing_column_flag_costs_no_second_asking(suite, reply, columns, said):
    book = suite("a", "b")
    with serving(lambda exchange: exchange.json(reply)) as server:
        with refused(said, "--column", "2 answers saved"):
            book.collect("run", url=server.url)
        assert book.runs() == []
        assert book.collect("run", url=server.url, columns=columns).resumed == 2
    assert (len(server.requests), book.run("run").metrics["keyword_coverage"].mean) == (2, 1)
