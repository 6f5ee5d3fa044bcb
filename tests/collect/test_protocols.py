"""Model APIs' streams and whole replies, from a real server on loopback or from a function."""

import random
import time

import pytest

from tests.collect import streams as s
from tests.collect.server import serving
from tests.collect.streams import ANSWER, DONE, NDJSON, PLAIN, SSE, events, lines, named


def collected(suite, replies, **options):
    """Asks a case for each reply: a stream as (content type, chunks), or a whole JSON reply.

    One more case comes first and is answered, so that `collect` does not give up.
    """
    replies = {"!": {"answer": "a fee"}} | replies
    book = suite(*replies)

    def reply(exchange):
        given = replies[exchange.request["question"]]
        exchange.stream(*given) if isinstance(given, tuple) else exchange.json(given)

    with serving(reply) as server:
        book.collect("run", url=server.url, **{"retries": 1} | options)
    return {r.case_id: r for r in book.run("run").results if r.case_id != "!"}


def own_numbers(result):
    ours = "elapsed_ms", "first_token_ms", "keyword_coverage", "error"
    return {name: value for name, value in result.scores.items() if name not in ours}


def was_retried(result):
    return any(item.kind == "retry" for item in result.evidence)


def test_only_answer_text_and_token_counts_are_kept(suite):
    replies = {name: stream[:2] for name, stream in s.STREAMS.items()}
    replies |= {f"whole {name}": reply for name, (reply, _) in s.WHOLE.items()}
    for name, result in collected(suite, replies).items():
        numbers = s.STREAMS[name][2] if name in s.STREAMS else s.WHOLE[name.split()[1]][1]
        assert (result.error, result.answer, own_numbers(result)) == (None, ANSWER, numbers), name
        assert result.labels["finish_reason"] == "stop", name
        assert s.THOUGHT not in result.labels.values(), name


@pytest.mark.parametrize("name", s.STREAMS)
def test_a_cut_stream_is_never_ok_with_part_of_the_answer(suite, name):
    """The HTTP response ends cleanly, as it does when a proxy's upstream has died."""
    kind, parts, _ = s.STREAMS[name]
    raw, chance = "".join(parts).encode(), random.Random(name)
    cuts = {len("".join(parts[:count]).encode()) for count in range(len(parts) + 1)}
    cuts |= {*chance.sample(range(len(raw)), 40), len(raw) - 1, raw.index("五".encode()) + 1}

    def in_two(cut):
        split = chance.randint(0, cut)
        return kind, [piece for piece in (raw[:split], raw[split:cut]) if piece]

    results = collected(suite, {str(cut): in_two(cut) for cut in sorted(cuts)}, retries=0)
    sound = {int(cut): result.answer for cut, result in results.items() if result.status == "ok"}
    assert set(sound.values()) == {ANSWER}
    assert len(raw) in sound
    assert min(sound) > raw.index(b" euros.") + len(b' euros."}\n\n')


def test_a_plain_stream_cut_inside_an_event_is_an_error(suite):
    tokens = [{"token": piece} for piece in s.PIECES]
    plain = {
        "json": (SSE, events(*tokens)),
        "bare": (SSE, [f"data: {piece}\r\n\r\n" for piece in s.PIECES]),
        "lines": (NDJSON, lines(*(token | {"done": False} for token in tokens), {"done": True})),
    }
    replies = {}
    for name, (kind, parts) in plain.items():
        before, last = "".join(parts[:-1]).encode(), parts[-1].encode()
        cuts = range(kind == SSE, len(last) - 1)
        replies |= {f"{name} {cut}": (kind, [before + last[:cut]]) for cut in cuts}
    for name, result in collected(suite, replies).items():
        assert ("stopped short" in result.error, was_retried(result)) == (True, True), name


def test_a_failure_is_an_error_and_is_retried_if_it_may_pass(suite):
    def error(code):
        return {"code": code, "message": "it broke"}

    def failed(code):
        return SSE, named(*s.responses("failed", error=error(code)))

    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "it broke"}}
    half_chat, half_vercel = events(*s.chat()[:5]), events(*s.vercel()[:10])
    filtered = {"incomplete_details": {"reason": "content_filter"}}
    passing = {
        "responses": (failed("server_error"), "it broke (server_error)"),
        "anthropic": ((SSE, named(*s.anthropic()[:-4], overloaded)), "overloaded_error"),
        "chat": ((SSE, [*half_chat, *events({"error": error(502)}), DONE]), "it broke (502)"),
        "no end": ((SSE, half_chat), "without a finish_reason or [DONE]"),
        "own prefix": ((SSE, events("Found: ", *s.chat()[:3])), "without a finish_reason"),
        "only done": ((SSE, [*named(*s.responses()[:-3]), DONE]), "response.completed"),
        "open text": ((SSE, [*half_vercel, DONE]), "a finish part"),
        "no reason": ((PLAIN, s.data_stream("unknown")), "stopped short"),
        "not done": (s.ollama()[1], "done"),
        "whole": ({"error": error(503)}, "it broke"),
    }
    lasting = {
        "prompt": (failed("invalid_prompt"), "it broke (invalid_prompt)"),
        "filtered": ((SSE, named(*s.responses("incomplete", **filtered))), "content_filter"),
        "chat filter": ((SSE, events(*s.chat("content_filter"))), "content_filter"),
        "chat error": ((SSE, [*events(*s.chat("error")), DONE]), "broken off"),
        "ollama": ((NDJSON, lines(*s.ollama()[:2], {"error": "no GPU"})), "no GPU"),
        "vercel": ((SSE, [*half_vercel, *events({"type": "error", "errorText": "oh"})]), ": oh"),
        "abort": ((SSE, [*half_vercel, *events({"type": "abort"}), DONE]), "abort"),
        "data": ((PLAIN, [*s.data_stream()[:4], '3:"no GPU"\n']), "no GPU"),
        "paused": (s.message("pause_turn"), "pause_turn"),
        "queued": (s.response("queued"), "queued"),
        "whole failed": (s.response("failed", error=error("invalid_prompt")), "it broke"),
        "tool call": (s.completion(None, "tool_calls"), "no answer text"),
        "all reasoning": (s.completion(f"<think>{s.THOUGHT}", "length"), "no answer text"),
        "run error": ((SSE, events("a fee", {"type": "RUN_ERROR", "message": "oh"})), ": oh"),
        "silent error": ((SSE, ["data: a fee\n\nevent: error\n\n"]), "reported an error"),
        "broken": ((SSE, ['data: {"tok\n\n', *events({"token": "a fee"})]), "not JSON"),
    }
    cases = passing | lasting
    for name, result in collected(suite, {name: cases[name][0] for name in cases}).items():
        assert (result.status, result.answer) == ("error", None), name
        assert cases[name][1] in result.error, name
        assert was_retried(result) == (name in passing), name


def test_a_retry_starts_a_new_answer(suite):
    book, replies = suite("a"), [events(*s.chat()[:5]), events(*s.chat())]
    with serving(lambda exchange: exchange.stream(SSE, replies.pop(0))) as server:
        assert book.collect("run", url=server.url).retries == 1
    assert book.run("run").results[0].answer == ANSWER


def test_the_token_limit_is_recorded(suite):
    limit = {"incomplete_details": {"reason": "max_output_tokens"}}
    replies = {
        "chat": (SSE, events(*s.chat("length"))),
        "responses": (SSE, named(*s.responses("incomplete", **limit))),
        "anthropic": (SSE, named(*s.anthropic("max_tokens"))),
        "ollama": (NDJSON, lines(*s.ollama("length"))),
        "vercel": (SSE, events(*s.vercel("length"))),
        "data": (PLAIN, s.data_stream("length")),
        "whole": s.completion(finish="length"),
    }
    for name, result in collected(suite, replies).items():
        assert (result.answer, result.labels["finish_reason"]) == (ANSWER, "length"), name


def test_variants_that_are_complete(suite):
    bare = [{"choices": [{"delta": {"content": piece}}]} for piece in s.PIECES]
    thinking = [s.chunk(content=text) for text in ("<thi", f"nk>{s.THOUGHT}</think>\n\n", ANSWER)]
    parts = [{"type": "thinking", "thinking": s.THOUGHT}, {"type": "text", "text": ANSWER}]
    working = [{"type": kind, "delta": "x", "step": 1} for kind in ("reasoning-delta", "tool_call")]
    tokens = [{"token": piece, "sequence_number": n} for n, piece in enumerate(s.PIECES)]
    replies = {
        "done alone": (SSE, [*events(*bare), "data: [DONE]"]),
        "think tags": (SSE, events(*thinking, s.chunk("stop"))),
        "parts": s.completion(parts) | {"usage": None},
        "legacy": {"choices": [{"text": ANSWER, "finish_reason": "stop"}]},
        "no deltas": (SSE, named(*s.responses(usage=None)[::10])),
        "no finish": (SSE, [*events(*s.vercel()[8:-2]), DONE]),
        "latin-1": (f"{SSE}; charset=ISO-8859-1", events(*tokens)),
        "mislabelled": (PLAIN, events(*tokens)),
        "at work": (SSE, events(*working, *tokens)),
        "event data": (SSE, [f"event: data\n{line}" for line in events(*s.PIECES)]),
        "in data": (SSE, events(*({"type": "token", "data": piece} for piece in s.PIECES))),
        "own end": (NDJSON, lines({"token": ANSWER, "done": False}, {"hitType": "faq"})),
        "list as data": (SSE, ['event: data\ndata: ["d1"]\n\n', *events(*tokens)]),
        "comment last": (SSE, [*events(*tokens), ": bye\n"]),
    }
    for name, result in collected(suite, replies).items():
        assert (result.error, result.answer, own_numbers(result)) == (None, ANSWER, {}), name


def test_a_services_own_stream_may_borrow_an_apis_words(suite):
    tokens = [{"token": piece} for piece in s.PIECES]
    own = {"hitType": "faq"}
    summary = {"done": True, "model": "m", "response": ANSWER, "eval_count": 3}
    replies = {
        "start": (SSE, events({"type": "message_start", "message": {"id": 1}}, *tokens, own)),
        "step": (SSE, events({"type": "start-step"}, *tokens, own)),
        "summary": (NDJSON, lines(*tokens, summary | own)),
        "tool": (SSE, events({"type": "tool_result", "content": "x"} | own, *tokens)),
    }
    for name, result in collected(suite, replies).items():
        found = result.answer, result.labels["hit_type"], own_numbers(result)
        assert found == (ANSWER, "faq", {}), name


def test_bare_tokens_may_look_like_json(suite):
    tokens = '{"', "fee", '":', " ", '"5"', ', "notes": ', "[1]", "}"
    results = collected(suite, {"a": (SSE, [f"data: {token}\n\n" for token in tokens])})
    assert results["a"].answer == '{"fee": "5", "notes": [1]}'


def test_a_refusal_is_an_abstention(suite):
    refusal = {"type": "response.refusal.delta", "delta": "No."}
    replies = {
        "chat": (SSE, events(s.chunk(refusal="No."), s.chunk("stop"))),
        "whole": s.completion(None, refusal="No."),
        "responses": (SSE, named(refusal, s.responses(output=[])[-1])),
        "anthropic": s.message("refusal") | {"content": [{"type": "text", "text": "No."}]},
    }
    for name, result in collected(suite, replies).items():
        assert (result.answer, result.response_mode) == ("No.", "abstain"), name


def test_a_service_may_add_its_own_fields_to_a_models(suite):
    own = {"retrieved": ["d1"], "hitType": "faq"}
    last = {"type": "finish", "messageMetadata": own}
    replies = {
        "around": (SSE, [*events(own, *s.chat()), DONE]),
        "inside": (SSE, events(*s.chat()[:-2], s.chunk("stop") | own)),
        "whole": s.completion() | own,
        "vercel": (SSE, events(*s.vercel()[:-1], last)),
    }
    for name, result in collected(suite, replies).items():
        found = result.answer, result.context_document_ids, result.labels["hit_type"]
        assert found == (ANSWER, ["d1"], "faq"), name


def test_columns_still_reach_into_an_apis_reply(suite):
    call = {"function": {"arguments": "a fee"}}
    replies = {
        "whole": s.completion(None, "tool_calls", tool_calls=[call]),
        "stream": (SSE, events(s.chunk(tool_calls=[call]), s.chunk("tool_calls"))),
    }
    columns = {
        "choices.0.message.tool_calls.0.function.arguments": "answer",
        "choices.0.delta.tool_calls.0.function.arguments": "token",
        "timings.predicted_n": "steps",
        "usage": "-",
    }
    for result in collected(suite, replies, columns=columns).values():
        assert (result.answer, own_numbers(result)) == ("a fee", {"steps": 3})


class Model:
    """Gives its data as an SDK's pydantic model does."""

    def __init__(self, data):
        self.model_dump = lambda: data


def test_a_function_may_yield_or_return_an_sdks_objects(suite):
    def with_repeats(parts, repeat):
        return [one for part in parts for one in (part, repeat)]

    wrapped = [{"type": "chunk", "chunk": chunk} for chunk in s.chat()]
    whole = {"chat": s.chat(), "responses": s.responses(), "ollama": s.ollama()}
    whole |= {
        "anthropic": with_repeats(s.anthropic(), {"type": "text", "text": "x", "snapshot": "x"}),
        "chat helper": with_repeats(wrapped, {"type": "content.delta", "delta": "x"}),
    }
    replies = whole | {f"cut {name}": parts[: len(parts) * 2 // 3] for name, parts in whole.items()}
    replies["langchain"] = [{"type": "AIMessageChunk", "content": piece} for piece in s.PIECES]
    replies |= {f"whole {name}": reply for name, (reply, _) in s.WHOLE.items()}

    def call(question):
        reply = replies[question]
        return map(Model, reply) if isinstance(reply, list) else Model(reply)

    book = suite(*replies)
    book.collect("run", call=call, retries=0)
    for result in book.run("run").results:
        expected = ("error", None) if result.case_id.startswith("cut") else ("ok", ANSWER)
        assert (result.status, result.answer) == expected, result.case_id


def test_reasoning_is_not_the_first_token(suite):
    def call(question):
        yield from (s.chunk(reasoning_content="hm"), s.chunk(content="<think>hm</think>"))
        time.sleep(0.05)
        yield s.chunk("stop", content=ANSWER)

    book = suite("a")
    book.collect("run", call=call)
    assert book.run("run").results[0].scores["first_token_ms"] >= 50
