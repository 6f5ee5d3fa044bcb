"""Each scorer's rule, from files to stored scores."""

from math import log2

import pytest

from tests.support import refused, write, write_rows


@pytest.fixture
def score(lite):
    def scored(case, result, **options):
        lite.add_cases(write_rows("cases.jsonl", {"id": "a"} | case), overwrite=True)
        lite.ingest(write_rows("run.jsonl", {"id": "a"} | result), **options)
        return lite.run("run").results[0]

    return scored


def items(*metadata):
    return [{"id": f"d{n}", "metadata": fields} for n, fields in enumerate(metadata, 1)]


def test_ranks_one_three_and_one_by_id_text_and_metadata(lite):
    lite.add_cases(
        write_rows(
            "c.jsonl", *({"id": n, "expectedSourceContains": ["x", "VPN.md"]} for n in "abc")
        )
    )
    other = {"id": "o", "text": "holiday", "metadata": {"vpn.md": "a key is no value"}}
    lite.ingest(
        write_rows(
            "run.jsonl",
            {"id": "a", "retrieved": ["it/vpn.md#1", other]},
            {"id": "b", "retrieved": [other, "p", {"id": "q", "text": "see vpn.md"}]},
            {"id": "c", "retrieved": items({"origin": {"files": ["vpn.md"]}})},
        )
    )
    assert round(lite.run("run").metrics["source_reciprocal_rank"].mean, 3) == 0.778


@pytest.mark.parametrize(
    ("result", "hit"),
    [
        ({"retrieved": []}, 0),
        ({"retrieved": [{"id": "vpn", "text": "guide"}]}, 0),
        ({"contextDocumentIds": ["vpn-guide"]}, 1),
        ({"answer": "the vpn guide"}, None),
    ],
)
def test_a_miss_is_zero_and_no_record_is_unmeasured(score, result, hit):
    scores = score({"expectedSourceContains": ["vpn guide"]}, result).scores
    assert (scores["source_hit"], scores["source_reciprocal_rank"]) == (hit, hit)


def test_coverage_keeps_the_missing_keywords(score):
    result = score(
        {"expectedKeywords": ["HS 编码", "5 days", "发票", "form"]},
        {"answer": "HS编码 Form, 15 days"},
    )
    assert result.scores["keyword_coverage"] == 0.5
    assert [item.text for item in result.evidence] == ["5 days", "发票"]


def test_an_abstention_covers_nothing_and_an_absent_answer_is_unmeasured(score):
    case = {"expectedKeywords": ["fee"]}
    assert score(case, {"responseMode": "abstain"}).scores["keyword_coverage"] == 0
    assert score(case, {"retrieved": []}).scores["keyword_coverage"] is None
    assert score(case, {"answer": "fee", "error": "cut"}).scores["keyword_coverage"] is None


@pytest.mark.parametrize("field", ["expectedKeywords", "expectedSourceContains"])
def test_a_phrase_of_punctuation_is_refused(lite, field):
    with refused("line 1", field, "'？!'", "no letter or digit"):
        lite.add_cases(write_rows("c.jsonl", {"id": "a", field: ["fee", "？!"]}))


def test_a_case_without_expectations_gets_no_score(score):
    result = {"answer": "x", "retrieved": items({"tenant": "t"}), "hitType": "faq"}
    assert score({"question": "?"}, result).scores == {"error": 0}


@pytest.mark.parametrize(
    ("expected", "given", "match"),
    [
        ("faq_direct", "FAQ direct", 1),
        ("faq", "faq_direct", 0),
        ("faq", None, None),
        (2, 2, 1),
        (2.0, 2, 1),
        (2, 3, 0),
        (True, True, 1),
        (False, False, 1),
        ("yes", "no", 0),
    ],
)
def test_any_expected_label(score, expected, given, match):
    scores = score({"expectedNextHop": expected}, {"next_hop": given}).scores
    assert scores["next_hop_match"] == match


@pytest.mark.parametrize(
    ("result", "match"),
    [
        ({"scenarioId": "hr", "retrieved": items({"scenario_id": "hr"}, {})}, 1),
        ({"scenarioId": "it", "retrieved": items({"scenario_id": "hr"})}, 0),
        ({"scenarioId": "hr", "retrieved": items({}, {"Scenario ID": "it"})}, 0),
        ({"scenarioId": "HR"}, 0),
        ({"metadata": {"scenarioId": "it"}}, 0),
        ({"retrieved": items({"scenario_id": ["it", "hr"]})}, 1),
        ({"answer": "x"}, "not applicable"),
    ],
)
def test_scenario_isolation(score, result, match):
    scores = score({"scenario_id": "hr"}, result).scores
    assert scores.get("scenario_match", "not applicable") == match


@pytest.mark.parametrize("field", ["tenant_id", "dataset_id", "visibility", "knowledge_snapshot"])
def test_a_foreign_or_stale_document_is_named(score, field):
    case = {"tenant_id": "ours", "dataset_id": "ours", "visibility": "ours"}
    facts = {"knowledgeSnapshot": "ours"}
    own = case | {field: "ours"}
    assert score(case, {"retrieved": items(own)}, facts=facts).scores["scope_match"] == 1
    result = score(case, {"retrieved": items(own, own | {field: "theirs"})}, facts=facts)
    assert result.scores["scope_match"] == 0
    assert result.evidence[0].text.startswith("d2 has ")


def test_a_numbered_tenant_is_still_checked(score):
    assert score({"tenant": 7}, {"tenant": 8}).scores["scope_match"] == 0


def test_mixed_snapshots_are_pointed_out(lite):
    run = write("run.csv", "id,score,knowledgeSnapshot\na,1,old\nb,1,new\n")
    assert any("several knowledge snapshots" in note for note in lite.ingest(run).runs[0].notes)


def test_ranking_measures(score):
    case = {"relevantDocumentIds": {"a": 2, "b": 1, "c": 1, "z": 0}}
    scores = score(case, {"retrieved": ["z", "b", "b", "x", "a"]}, cutoffs=[1, 3, 5]).scores
    ideal = 2 + 1 / log2(3) + 1 / log2(4)
    wanted = {  # The repeated b counts once, so a is fourth.
        "reciprocal_rank": 1 / 2,
        "average_precision": (1 / 2 + 2 / 4) / 3,
        "hit@1": 0,
        "hit@3": 1,
        "recall@3": 1 / 3,
        "recall@5": 2 / 3,
        "precision@5": 2 / 5,
        "ndcg@3": (1 / log2(3)) / ideal,
        "ndcg@5": (1 / log2(3) + 2 / log2(5)) / ideal,
    }
    assert {name: scores[name] for name in wanted} == pytest.approx(wanted, abs=1e-9)


def test_the_relevance_level_decides_hits_and_is_recorded(score, lite):
    case = {"relevantDocumentIds": {"a": 2, "b": 1}}
    assert (
        score(case, {"retrieved": ["b", "a"]}, relevance_level=2).scores["reciprocal_rank"] == 0.5
    )
    assert lite.run("run").metrics["hit@5"].scorer == "ranking/1 at relevance level 2"


def test_percentiles_are_nearest_rank_and_the_slowest_stage_is_named(lite):
    stages = {"retrieval": 5, "rerank": 9}
    rows = ({"id": n, "elapsedMs": n * 10, "stageTimingsMs": stages} for n in range(1, 11))
    lite.ingest(write_rows("run.jsonl", *rows))
    run = lite.run("run")
    elapsed = run.metrics["elapsed_ms"]
    assert (elapsed.p50, elapsed.p95, run.slowest_stage) == (50, 100, "rerank")


def test_turns_inherit_share_a_family_and_count_rewrites(lite):
    turns = [
        {"turn_id": "a", "query": "Price?"},
        {"turn_id": "b", "query": "And tax?", "tenant_id": "u", "tags": {"hard": "yes"}},
        {"query": "Why?"},
    ]
    talk = {"conversation_id": "t", "tenant_id": "t", "tags": ["pricing"], "turns": turns}
    lite.add_cases(write_rows("c.jsonl", talk))
    cases = lite.cases().cases
    assert [(c.id, c.family_id, c.tags["turn"], c.tags["tenant_id"]) for c in cases] == [
        ("t/3", "t", "follow-up", "t"),
        ("t/a", "t", "opening", "t"),
        ("t/b", "t", "follow-up", "u"),
    ]
    assert {"pricing", "hard"} <= cases[2].tags.keys()
    queries = {"t/a": "Price of it?", "t/b": "Tax on the price?", "t/3": "why"}
    lite.ingest(
        write_rows("r.jsonl", *({"id": n, "rewrittenQuery": q} for n, q in queries.items()))
    )
    rewritten = lite.run("r").metrics["query_rewritten"]
    assert (rewritten.count, rewritten.mean) == (2, 0.5)


def test_a_conversation_may_be_a_row_for_each_turn(lite):
    lite.add_cases(write("c.csv", "id,conversation_id,turn_id,query\nb,t,10,Why?\na,t,2,Fee?\n"))
    lite.add_cases(write("mark.csv", "id,conversation_id,turn_id,critical\nb,t,10,true\n"))
    assert {c.id: c.tags["turn"] for c in lite.cases().cases} == {"a": "opening", "b": "follow-up"}


def test_an_empty_answer_cannot_leave_the_mean(lite):
    lite.add_cases(write_rows("c.jsonl", *({"id": n, "expectedAnswer": "Paris"} for n in "ab")))
    lite.ingest(write_rows("run.jsonl", {"id": "a", "answer": "Paris."}, {"id": "b", "answer": ""}))
    assert [result.scores["answer_match"] for result in lite.run("run").results] == [1, None]


def test_retrieving_nothing_is_retrieving_nothing_foreign(lite):
    lite.add_cases(write_rows("c.jsonl", *({"id": n, "tenant_id": "acme"} for n in "ab")))
    own = {"id": "a", "retrieved": items({"tenant_id": "acme"})}
    lite.ingest(write_rows("run.jsonl", own, {"id": "b", "retrieved": []}))
    assert [result.scores["scope_match"] for result in lite.run("run").results] == [1, 1]
