"""Sources, refusals and labels under the names that services usually give them."""

import shlex

import pytest

from tests.collect.server import serving
from tests.collect.streams import SSE, completion, events


def read(book, replies, **options):
    with serving(lambda exchange: exchange.json(replies[exchange.request["question"]])) as server:
        book.collect("run", url=server.url, **options)
    return {result.case_id: result for result in book.run("run").results}


def test_sources_are_retrieved_items(suite):
    document = {"id": None, "page_content": "Fees", "metadata": {"source": "x", "chunk_id": "d1"}}
    lists = {
        "ids": {"sources": ["d1"]},
        "objects": {"sources": [{"doc_id": "d1", "score": 0.9, "snippet": "Fees"}]},
        "files": {"references": [{"title": "Fees", "url": "d1"}]},
        "langchain": {"source_documents": [document]},
        "chain": {"context": [document], "sources": []},
        "own name": {"retrieved": [document], "sources": ["other"]},
        "llamaindex": {"source_nodes": [{"node": {"id_": "d1", "text": "Fees"}, "score": 1}]},
    }
    replies = {name: {"answer": "a fee"} | fields for name, fields in lists.items()}
    replies["chat"] = completion() | {"sources": ["d1"]}
    for name, result in read(suite(*replies, relevantDocumentIds=["d1"]), replies).items():
        assert (result.context_document_ids, result.scores["recall@5"]) == (["d1"], 1), name


def test_passages_are_texts_and_other_lists_are_left_alone(suite):
    replies = {
        "texts": {"answer": "a fee", "contexts": ["The fee is five euros."]},
        "numbers": {"answer": "a fee", "references": [1, 2], "context": "billing"},
        "none": {"answer": "a fee", "sources": []},
    }
    results = read(suite(*replies, expectedSourceContains=["five euros"]), replies)
    hits = {name: (r.status, r.scores["source_hit"]) for name, r in results.items()}
    assert hits == {"texts": ("ok", 1), "numbers": ("ok", None), "none": ("ok", 0)}


def test_names_that_only_look_usual_keep_their_meaning(suite):
    fields = {"context": [{"role": "user", "content": "Hi"}], "citations": ["[1]"]}
    replies = {
        "alike": {"answer": "a fee", "no_answer": 0.25} | fields,
        "cited": {"answer": "a fee", "citations": [{"doc_id": "d1"}]},
    }
    alike, cited = read(suite(*replies), replies).values()
    assert (alike.context_document_ids, alike.citation_document_ids) == (None, None)
    assert (alike.response_mode, alike.scores["no_answer"]) == (None, 0.25)
    assert (cited.context_document_ids, cited.citation_document_ids) == (None, ["d1"])


def test_a_streams_sources(suite):
    book = suite("named", "typed", "vercel")
    token, end = {"token": "a fee"}, [{"type": "text-delta", "delta": "a fee"}, {"type": "finish"}]
    replies = {
        "named": ['event: sources\ndata: [{"id": "d1"}]\n\n', *events(token)],
        "typed": events({"type": "sources", "data": ["d1"]}, token),
        "vercel": events({"type": "source-url", "sourceId": "1", "url": "d1"}, *end),
    }
    with serving(lambda e: e.stream(SSE, replies[e.request["question"]])) as server:
        book.collect("run", url=server.url)
    assert [r.context_document_ids for r in book.run("run").results] == [["d1"]] * 3


def test_a_refusal_flag_is_the_response_mode_and_no_metric(suite):
    flags = {
        "abstain": {"refused": True},
        "answer": {"refused": False},
        "abstain 2": {"refusal": "Out of scope", "abstained": None},
        "answer 2": {"is_refusal": "no"},
        "answer 3": {"refused": True, "responseMode": "answer"},
    }
    replies = {name: {"answer": "a fee"} | flag for name, flag in flags.items()}
    for name, result in read(suite(*replies), replies).items():
        assert result.response_mode == name.split()[0]
        assert not any("refus" in metric or "abstained" in metric for metric in result.scores)


@pytest.mark.parametrize("label", ["effective_source", "effective_source_filter"])
def test_the_effective_source_is_matched(suite, label):
    replies = {name: {"answer": "a fee", "effective_source_filter": name} for name in ("hr", "it")}
    results = read(suite(*replies, **{f"expected_{label}": "hr"}), replies)
    assert [result.scores[f"{label}_match"] for result in results.values()] == [1, 0]


def test_a_column_option_outranks_a_usual_name(suite):
    reply = {"answer": "a fee", "refused": True, "sources": ["d1"]}
    (result,) = read(suite("a"), {"a": reply}, columns={"sources": "-", "refused": "no"}).values()
    assert (result.context_document_ids, result.response_mode, result.scores["no"]) == (
        None,
        None,
        1,
    )


def test_the_suggested_column_works_and_finds_what_is_beside_the_answer(suite, cli):
    data = {"reply": "a fee", "refused": False, "sources": [{"id": "d1", "text": "Long " * 9}]}
    book = suite("a")
    with serving(lambda e: e.json({"code": 0, "msg": "all is well", "data": data})) as server:
        line = "collect", "--name", "run", "--url", server.url
        suggestion = cli(*line).err.partition("Name it with ")[2].splitlines()[0]
        assert cli(*line, *shlex.split(suggestion)).code == 0
    (result,) = book.run("run").results
    assert (result.answer, result.response_mode) == ("a fee", "answer")
    assert (result.context_document_ids, len(server.requests)) == (["d1"], 1)


def test_plain_text_is_the_answer_only_on_request(suite, cli):
    book = suite("a")
    with serving(lambda exchange: exchange.stream("text/plain", ["a ", "fee"])) as server:
        line = "collect", "--name", "run", "--url", server.url
        assert "--column plain_text=answer" in cli(*line).err
        cli.json(*line, "--column", "plain_text=answer")
    assert book.run("run").results[0].answer == "a fee"
