"""The `rag`, `followup` and `performance` presets, and the diagnosis of a failing case."""

import pytest

from tests.support import refused, write_rows

CASE = {
    "scenario_id": "hr",
    "tenant_id": "acme",
    "expectedKeywords": ["fee"],
    "expectedSourceContains": ["fees.md"],
    "expectedHitType": "faq_direct",
    "expectedEffectiveSource": "pay",
    "expectedPromptProfile": "plain",
}


def owned(*names):
    return [{"id": name, "metadata": {"tenant_id": "acme"}} for name in names]


GOOD = {
    "answer": "a fee",
    "responseMode": "answer",
    "retrieved": owned("fees.md"),
    "hitType": "faq_direct",
    "effectiveSource": "pay",
    "promptProfile": "plain",
    "scenarioId": "hr",
    "tenantId": "acme",
    "elapsedMs": 100,
    "firstTokenMs": 10,
}


def store(lite, *pairs, name="run"):
    """Each pair is what one case and its result change from a passing one."""
    cases = ({"id": f"c{n}"} | CASE | case for n, (case, _) in enumerate(pairs))
    results = ({"id": f"c{n}"} | GOOD | result for n, (_, result) in enumerate(pairs))
    lite.add_cases(write_rows("cases.jsonl", *cases))
    lite.ingest(write_rows(f"{name}.jsonl", *results))


def blocking(lite, policy, **options):
    return set(lite.gate("run", policy=policy, **options).blocking_gate_ids)


@pytest.mark.parametrize(
    ("bad", "most", "gates"),
    [
        ({"retrieved": []}, 2, {"recall_at_k"}),
        ({"answer": "no"}, 3, {"avg_keyword_coverage"}),
        ({"hitType": "rag"}, 3, {"hit_type_accuracy", "faq_direct_accuracy"}),
        ({"effectiveSource": "it"}, 3, {"source_inference_accuracy"}),
        ({"promptProfile": "strict"}, 3, {"prompt_profile_accuracy"}),
        ({"retrieved": owned("a", "b", "c", "d", "fees.md")}, 5, {"mrr"}),
        ({"scenarioId": "it"}, 0, {"scenario_isolation_accuracy"}),
        ({"tenantId": "other"}, 0, {"scope_match"}),
        ({"elapsedMs": 599_100}, 1, {"avg_elapsed_ms"}),
    ],
)
def test_each_rag_floor_is_met_exactly_and_missed_by_one_case(lite, bad, most, gates):
    store(lite, *[({}, bad)] * most, *[({}, {})] * (10 - most))
    assert blocking(lite, "rag") == set()
    store(lite, *[({}, bad)] * (most + 1), *[({}, {})] * (9 - most))
    assert {gate.partition(":")[0] for gate in blocking(lite, "rag")} == gates


def test_a_good_average_does_not_hide_a_slice(lite):
    lone = {"scenario_id": "it", "expectedEffectiveSource": None, "source_filter": "vpn"}
    both = {"source_filter": "ignored"}
    store(lite, *[(both, {})] * 9, (lone, {"scenarioId": "it", "answer": "no"}))
    gates = lite.gate("run", policy="rag").gates
    assert {gate.id: gate.failing_groups for gate in gates if gate.status == "fail"} == {
        "avg_keyword_coverage:scenario": ["it"],
        "avg_keyword_coverage:source": ["vpn"],
    }
    by_source = next(gate for gate in gates if gate.id == "mrr:source")
    assert [group.name for group in by_source.groups] == ["pay", "vpn"]


def test_hit_type_must_hold_for_each_expected_type(lite):
    store(lite, *[({}, {})] * 9, ({"expectedHitType": "boundary"}, {}))
    assert blocking(lite, "rag") == {"hit_type_accuracy:hit_type"}


def test_a_gate_with_no_case_is_skipped_not_passed(lite):
    store(lite, ({"expectedPromptProfile": None}, {}))
    gate = next(
        g for g in lite.gate("run", policy="rag").gates if g.metric == "prompt_profile_match"
    )
    assert (gate.status, gate.passed) == ("skipped", None)


@pytest.mark.parametrize("policy", ["rag", "followup"])
def test_the_hard_gates_hold_and_judged_scores_do_not_block(lite, policy):
    def run(name, judged, source):
        scores = {"faithfulness": judged, "answer_confidence": {"score": judged}}
        store(
            lite,
            ({"critical": True}, scores | {"retrieved": owned(*source)}),
            ({"allowedDocumentIds": ["other"]}, scores),
            ({"requiredMode": "abstain"}, scores),
            name=name,
        )

    run("old", 1, ["fees.md"])
    run("run", 0, ["x", "fees.md"])
    assert blocking(lite, policy, baseline="old") == {
        "context-and-citation-acl",
        "required-abstention",
        "critical-cases-hold:source_reciprocal_rank",
    }


def test_followup_source_counts_only_follow_ups(lite):
    opening, later, lost = {"turn": "opening"}, {"turn": "follow-up"}, {"effectiveSource": "it"}
    store(lite, *[(opening, lost)] * 5, *[(later, {})] * 4, (later, lost))
    assert blocking(lite, "followup") == set()
    store(lite, *[(opening, {})] * 5, *[(later, {})] * 3, *[(later, lost)] * 2)
    assert blocking(lite, "followup") == {"followup_source_accuracy"}


@pytest.mark.parametrize(
    ("slow", "count", "gates"),
    [
        ({"elapsedMs": 30_001}, 1, set()),
        ({"elapsedMs": 30_001}, 2, {"p95_elapsed_ms"}),
        ({"elapsedMs": 15_000, "firstTokenMs": 8_000}, 20, set()),
        ({"elapsedMs": 15_001}, 20, {"avg_elapsed_ms"}),
        ({"firstTokenMs": 15_001}, 2, {"p95_first_token_ms"}),
        ({"firstTokenMs": 8_001}, 20, {"avg_first_token_ms"}),
    ],
)
def test_performance(lite, slow, count, gates):
    store(lite, *[({}, slow)] * count, *[({}, {})] * (20 - count))
    assert blocking(lite, "performance") == gates


@pytest.mark.parametrize("policy", ["rag", "followup", "performance"])
def test_one_error_blocks(lite, policy):
    store(lite, *[({}, {})] * 19, ({}, {"error": "HTTP 500"}))
    decision = lite.gate("run", policy=policy)
    assert "error_rate" in decision.blocking_gate_ids
    assert [(c.stage, c.text) for c in decision.cases[0].diagnosis] == [("error", "HTTP 500")]


def test_an_override_is_stored_and_disclosed(lite, cli):
    store(lite, ({}, {"elapsedMs": 70_000}))
    assert cli("gate", "run", "--policy", "rag").code == 2
    passed = cli.json("gate", "run", "--policy", "rag", "--threshold", "avg_elapsed_ms=70000")
    stored = lite.decision(passed["decisionId"])
    assert any("Overridden" in line and "avg_elapsed_ms" in line for line in stored.disclosures)
    assert [replay.outcome for replay in lite.replay()] == ["identical"] * 2


def test_a_diagnosis_starts_at_the_earliest_stage(lite):
    wrong = {"answer": "no", "retrieved": [], "hitType": "rag", "effectiveSource": "it"}
    slow = {"elapsedMs": 70_000, "stageTimingsMs": {"rerank": 60_000, "search": 9}}
    store(lite, ({}, wrong | slow | {"promptProfile": "strict"}))
    assert [(c.stage, c.text) for c in lite.gate("run", policy="rag").cases[0].diagnosis] == [
        ("routing", "hit type: expected faq_direct, got rag"),
        ("source", "effective source: expected pay, got it"),
        ("retrieval", "nothing retrieved holds fees.md"),
        ("prompt profile", "prompt profile: expected plain, got strict"),
        ("missing facts", "the answer lacks fee"),
        ("latency", "took 70000 ms, mostly in rerank"),
    ]


def test_rag_gates_retrieval_where_cases_name_only_their_relevant_documents(lite):
    lite.add_cases(write_rows("cases.jsonl", {"id": "a", "relevantDocumentIds": ["fees"]}))
    lite.ingest(write_rows("run.jsonl", {"id": "a", "retrieved": ["other"]}))
    assert blocking(lite, "rag") == {"recall_at_k:documents", "mrr:documents"}


def test_errors_alone_earn_no_pass(lite):
    lite.ingest(write_rows("run.jsonl", {"id": "a", "score": 0}))
    with refused("none of what the policy is for"):
        lite.gate("run", policy="rag")


def test_a_run_scored_for_another_tenant_gets_no_verdict(lite):
    store(lite, ({}, {}))
    assert blocking(lite, "rag") == set()
    lite.add_cases(write_rows("moved.jsonl", {"id": "c0", "tenant_id": "globex"}))
    with refused("scored before", "c0"):
        lite.gate("run", policy="rag")
