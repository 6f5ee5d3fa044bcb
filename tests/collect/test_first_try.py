"""Smoke runs, and giving up on a system that answers nothing."""

import socket
from pathlib import Path

import pytest

from tests.collect.server import serving
from tests.collect.streams import ANSWER, SSE, chat, events
from tests.support import contents, refused

FIFTY = [f"q{number:02}" for number in range(50)]


def nothing_is_saved():
    return not list(Path().glob(".ledger-collect*"))


def test_a_smoke_run_shows_each_exchange_and_stores_nothing(suite, cli):
    suite(*FIFTY)
    before = contents("ledger.db")
    with serving(lambda e: e.stream(SSE, events({"sources": ["d1"]}, *chat("length")))) as server:
        line = "collect", "--name", "run", "--url", server.url, "--chat", "m", "--trials", 5
        done, report = cli(*line, "--smoke", 3), cli.json(*line, "--smoke", 1)
    asked = sorted(request["messages"][0]["content"] for request in server.requests[:3])
    assert (done.code, asked, len(server.requests)) == (0, ["q00", "q24", "q49"], 4)
    for part in ("Nothing was stored", '"model": "m"', 'data: {"sources"', "OpenAI chat", ANSWER):
        assert part in done.out
    assert "3 answers stopped at the model's token limit" in done.err
    (exchange,) = report["exchanges"]
    assert (exchange["sent"], report["run"]["stored"]) == (server.requests[3], False)
    assert exchange["result"]["contextDocumentIds"] == ["d1"]
    assert exchange["result"]["scores"]["keyword_coverage"] == 1
    assert (contents("ledger.db"), nothing_is_saved()) == (before, True)


@pytest.mark.parametrize(
    ("code", "said"), [(200, "--column output=answer"), (401, "--header-env Authorization")]
)
def test_a_smoke_run_that_fails_shows_the_reply_and_no_secret(suite, cli, monkeypatch, code, said):
    suite("a")
    monkeypatch.setenv("KEY", "made-up-key")
    with serving(lambda e: e.json({"output": f"bad {e.headers['Key']}"}, code)) as server:
        options = "--url", server.url, "--header-env", "Key=KEY", "--smoke", 2
        done = cli("collect", "--name", "run", *options)
    assert (done.code, "made-up" in done.out + done.err) == (1, False)
    assert '{"output": "bad [hidden]"}' in done.out
    assert said in " ".join(done.out.split())


def test_a_smoke_run_of_a_function_shows_what_it_was_given(suite):
    book = suite("a", tenant_id="acme", user_role="admin")
    (exchange,) = book.collect("run", call=lambda q, tenant_id: "a fee", smoke=3).exchanges
    assert (exchange.sent, exchange.received) == ({"question": "a", "tenant_id": "acme"}, '"a fee"')
    assert book.runs() == []


@pytest.mark.parametrize(
    ("reply", "requests", "said"),
    [
        (lambda e: e.send(b"down", 503), 32, "8 failed with: HTTP 503"),
        (lambda e: e.send(b"", 401), 8, "--header-env"),
        (lambda e: e.json({"error": "no index"}), 8, "no index"),
    ],
)
def test_it_gives_up_on_a_system_that_answers_nothing(suite, reply, requests, said):
    book = suite(*FIFTY)
    before = contents("ledger.db")
    with serving(reply) as server, refused("gave up after 8 questions of 50", said):
        book.collect("run", url=server.url)
    assert len(server.requests) == requests
    assert (contents("ledger.db"), nothing_is_saved()) == (before, True)


@pytest.mark.parametrize("cases", ["a", "abc"])
def test_a_server_that_is_not_running(suite, cases):
    book = suite(*cases)
    with socket.socket() as unused, refused("none was answered", "the server is running"):
        unused.bind(("127.0.0.1", 0))
        book.collect("run", url=f"http://127.0.0.1:{unused.getsockname()[1]}/ask")
    assert book.runs() == []


def test_a_run_whose_first_cases_all_fail_is_stored(suite):
    asked = []

    def call(question):
        asked.append(question)
        return "a fee" if question >= "q40" else 1 / 0

    collected = suite(*FIFTY).collect("run", call=call)
    assert (collected.answered, len(collected.failures), sorted(asked)) == (10, 40, FIFTY)


def test_a_run_of_errors_is_stored_only_on_request(suite):
    book = suite("a", "b")
    with refused("asked 2 questions", "--give-up-after 0"):
        book.collect("run", call=lambda question: 1 / 0)
    collected = book.collect("run", call=lambda question: 1 / 0, give_up_after=0)
    assert (len(collected.failures), collected.retries, len(book.runs())) == (2, 0, 1)


def test_cases_that_fail_again_on_resuming_are_stored(suite):
    book, options = suite(*FIFTY), {"call": lambda q: {"out": "a fee"} if q < "q10" else 1 / 0}
    with refused("10 answers saved"):
        book.collect("run", **options)
    collected = book.collect("run", columns={"out": "answer"}, **options)
    assert (collected.resumed, len(collected.failures)) == (10, 40)
