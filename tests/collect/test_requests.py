"""What is sent with `--chat` and `--body`."""

import pytest

from tests.collect.server import serving
from tests.collect.streams import ANSWER, completion
from tests.support import write, write_rows

TRICKY = 'a "fee" \\ {{tenant_id}}\n五'


def sent(book, **options):
    with serving(lambda exchange: exchange.json(completion())) as server:
        collected = book.collect("run", url=server.url, concurrency=1, **options)
    return server.requests, collected.run.notes


def user(text):
    return {"role": "user", "content": text}


def test_chat_takes_a_base_url_and_a_bare_key(suite, cli, monkeypatch):
    book, seen = suite("a"), []
    monkeypatch.setenv("KEY", "made-up-key")

    def reply(exchange):
        seen.append((exchange.path, exchange.headers["Authorization"], exchange.request))
        exchange.json(completion())

    with serving(reply) as server:
        for path in ("v1/?v=2", "v1/chat/completions?v=2"):
            options = "--chat", "small", "--header-env", "Authorization=KEY"
            cli.json("collect", "--name", "run", "--url", server.url.replace("ask", path), *options)
    body = {"model": "small", "messages": [user("a")]}
    assert seen == [("/v1/chat/completions?v=2", "Bearer made-up-key", body)] * 2
    assert book.run("run").results[0].answer == ANSWER
    assert '"model": "small"' in cli("show", "run", "run", "--format", "json").out


SYSTEM = {"role": "system", "content": "Be brief."}
EARLIER = [user("one"), {"role": "assistant", "content": ANSWER}]


@pytest.mark.parametrize(
    ("chat", "messages", "expected"),
    [
        ("m", [SYSTEM], [SYSTEM, *EARLIER, user("two")]),
        ("m", [SYSTEM, user("Q: {{question}}")], [SYSTEM, *EARLIER, user("Q: two")]),
        (None, [SYSTEM, "{{messages}}"], [SYSTEM, *EARLIER, user("two")]),
        (None, "{{messages}}", [*EARLIER, user("two")]),
    ],
)
def test_a_conversation_becomes_messages(lite, chat, messages, expected):
    turns = [{"question": "one"}, {"question": "two"}]
    lite.add_cases(write_rows("cases.jsonl", {"conversation_id": "t", "turns": turns}))
    requests, _ = sent(lite, chat=chat, body={"model": "m", "messages": messages, "seed": 0})
    assert requests[1] == {"model": "m", "messages": expected, "seed": 0}


def test_a_template_is_the_whole_body_and_a_question_stays_text(suite):
    suite("a", question=TRICKY, tenant="acme", lang="de")
    body = {
        "input": {"text": "{{question}}", "hint": "In {{ lang }}: {{question}}"},
        "filter": {"tenant": "{{tenantId}}", "role": "{{user_role}}"},
        "top_k": 5,
        "rerank": None,
    }
    (request,), notes = sent(suite("a", question=TRICKY), body=body)
    assert request == {
        "input": {"text": TRICKY, "hint": f"In de: {TRICKY}"},
        "filter": {"tenant": "acme"},
        "top_k": 5,
        "rerank": None,
    }
    assert not any(note.startswith("warning") for note in notes)


def test_constants_join_the_usual_fields(suite):
    options = {"body": write("body.json", '{"top_k": 5}'), "send": {"session_id": "-"}}
    requests, _ = sent(suite("a", tenant_id="acme"), **options)
    assert requests == [{"question": "a", "tenant_id": "acme", "top_k": 5}]


def test_a_scope_that_is_not_sent_is_warned_of(suite):
    book = suite("a", tenant_id="acme")
    assert "--send tenant_id=tenant_id" in sent(book, chat="m")[1][-1]
    (request,), notes = sent(book, chat="m", send={"tenant_id": "tenant_id"})
    assert (request["tenant_id"], "--send" in "".join(notes)) == ("acme", False)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--body", '{"q": {{question}}}'], "Write a JSON object"),
        (["--body", "[1]"], "not an object"),
        (["--body", '{"k": NaN}'], "Write a JSON object"),
        (["--body", "absent.json"], "absent.json: No such file"),
        (["--body", '{"q": "{{qestion}}"}'], "did you mean 'question'"),
        (["--body", '{"q": "{question}"}'], "write {question} as {{question}}"),
        (["--body", '{"q": "{{expectedKeywords}}"}'], "not a request field or a tag"),
        (["--body", '{"q": "{{question}} for {{tenant_id}}"}'], "missing from 1 case: a"),
        (["--body", '{"question": "fixed"}'], "question is sent already"),
        (["--chat", "m", "--body", '{"messages": "hi"}'], "must be a list"),
        (["--chat", ""], "the model's name"),
        (["--smoke", "0"], "--smoke"),
        (["--give-up-after", "-1"], "--give-up-after"),
    ],
)
def test_a_bad_option_costs_no_request(suite, cli, options, said):
    suite("a")
    with serving(lambda exchange: exchange.json("a fee")) as server:
        done = cli("collect", "--name", "run", "--url", server.url, *options)
    assert (done.code, server.requests, said in done.err) == (1, [], True), done.err


def test_another_model_does_not_resume_this_ones_answers(suite, cli):
    book = suite("a")
    with serving(lambda exchange: exchange.json({"out": "a fee"})) as server:
        assert cli("collect", "--name", "run", "--url", server.url, "--chat", "old").code == 1
        options = {"url": server.url, "columns": {"out": "answer"}}
        assert book.collect("run", chat="new", **options).resumed == 0
        assert book.collect("run", chat="old", body={"seed": 1}, **options).resumed == 0
        assert book.collect("run", chat="old", **options).resumed == 1


def test_a_cycle_has_the_same_options(suite):
    book = suite("a", "b")
    with serving(lambda exchange: exchange.json(completion())) as server:
        step = f'[[step]]\ndo = "collect"\nurl = "{server.url}"\nchat = "m"\n'
        whole = f"{step}give_up_after = 2\nbody = {{ temperature = 0.5 }}\n"
        plan = write(
            "cycle.toml", f'{whole}{step}smoke = 1\n[[step]]\ndo = "gate"\npolicy = "rag"\n'
        )
        cycle = book.cycle(plan)
    assert [step.status for step in cycle.steps][:2] == ["ok", "ok"]
    assert "for collect-20" in cycle.steps[2].summary
    assert [request.get("temperature") for request in server.requests] == [0.5, 0.5, None]
    assert len(book.runs()) == 1
