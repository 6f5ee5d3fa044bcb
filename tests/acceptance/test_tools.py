"""Files that the tools themselves wrote, against the values that the tools read back."""

import json
from collections import Counter
from statistics import fmean

import pytest

from ledger import Ledger, LedgerError
from tests.formats.tools.files import cases, notes, scores
from tests.support import refused, write

PAIRS = {
    "promptfoo": ("baseline.json", "candidate.json"),
    "inspect": ("baseline.eval", "candidate.eval"),
    "ragas": ("baseline.csv", "candidate.csv"),
    "deepeval": ("baseline.json", "candidate.json"),
}
UNFINISHED = "cancelled", "killed", "limit8", "status_error", "first8", "critical_only"
SPOILED = *UNFINISHED, "error", "nan", "excluded"
TREC = {"map": "average_precision", "recip_rank": "reciprocal_rank"}
TREC |= {
    f"{theirs}_{k}": f"{ours}@{k}"
    for theirs, ours in {
        "P": "precision",
        "recall": "recall",
        "ndcg_cut": "ndcg",
        "success": "hit",
    }.items()
    for k in (1, 3, 5, 10, 20, 100)
}


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def named_by_question(book, truth):
    names = {case["question"]: name for name, case in truth["cases"].items()}
    return {case.id: names.get(case.question) for case in cases(book).values()}


def public(data, tool):
    folder = data / "tools" / "public" / tool
    for name, expected in load(folder / "expected.json").items():
        yield Ledger(suite=name), folder / name, expected


@pytest.mark.parametrize("tool", PAIRS)
def test_every_file_gives_its_values(data, tool):
    truth = load(data / "tools" / "expected.json")
    files = {name: file for name, file in truth["files"].items() if file["tool"] == tool}
    assert len(files) == len(list((data / "tools" / tool).iterdir()))
    for name, file in files.items():
        book, path = Ledger(suite=name), data / "tools" / name
        if unfinished := any(word in name for word in UNFINISHED):
            with refused("incomplete"):
                book.ingest(path)
        runs = book.ingest(path, partial=unfinished).runs
        names, got, wanted = named_by_question(book, truth), Counter(), Counter()
        metrics = sorted({metric for row in file["rows"] for metric in row["scores"]})
        extra = {"overall": "overall_score", "passed": "success"} if tool == "promptfoo" else {}

        def key(values):
            return tuple(None if value is None else round(value, 8) for value in values)

        for column, run in enumerate(runs):
            for result in (r for r in book.run(run.name).results if r.status != "missing"):
                values = key(result.scores.get(metric) for metric in (*metrics, *extra))
                got[column, names[result.case_id], result.trial, result.status, values] += 1
        for row in file["rows"]:
            void = row.get("unmeasured", ())
            values = [None if metric in void else row["scores"].get(metric) for metric in metrics]
            values += [None if void or "error" in row else row[field] for field in extra.values()]
            place = row.get("promptIdx", 0), row["case_id"], row.get("repeat", 1)
            wanted[*place, "error" if "error" in row else "ok", key(values)] += 1
        assert got == wanted, name


@pytest.mark.parametrize("tool", PAIRS)
def test_two_critical_regressions_block_a_rising_mean(lite, data, tool):
    truth = load(data / "tools" / "expected.json")
    lite.ingest(*(data / "tools" / tool / name for name in PAIRS[tool]))
    names = named_by_question(lite, truth)
    dropped = [drop.case_id for drop in lite.regressions(metrics=["fact_recall"])]
    assert sorted(names[case] for case in dropped) == sorted(truth["regressed"])
    lite.add_cases(write("c.csv", "id,critical\n" + "".join(f"{case},true\n" for case in dropped)))
    decision = lite.gate("candidate", baseline="baseline")
    assert decision.metrics["fact_recall"].mean_gain > 0.2
    assert "critical-cases-hold:fact_recall" in decision.blocking_gate_ids


@pytest.mark.parametrize("tool", PAIRS)
def test_no_spoiled_variant_passes_even_against_its_own_clean_run(lite, data, tool):
    truth, folder = load(data / "tools" / "expected.json"), data / "tools" / tool
    asked = [{"id": name, "question": case["question"]} for name, case in truth["cases"].items()]
    lite.add_cases(write("cases.json", json.dumps(asked)))
    lite.ingest(folder / PAIRS[tool][1], name="clean", add_cases=True)
    lite.ingest(folder / PAIRS[tool][1], name="again")
    assert lite.gate("again", baseline="clean").passed
    spoiled = [path for path in folder.iterdir() if any(word in path.name for word in SPOILED)]
    assert len(spoiled) >= 2
    for path in spoiled:
        lite.ingest(path, name="spoiled", partial=True)
        assert not lite.gate("spoiled", baseline="clean").passed, path.name


@pytest.mark.parametrize("tool", ["deepeval", "ragas"])
def test_public_files_give_their_means(data, tool):
    for book, path, expected in public(data, tool):
        if not expected["metrics"]:
            with refused("no per-case results"):
                book.ingest(path)
            continue
        run = book.run(book.ingest(path).runs[0].name)
        assert len(run.results) == expected["rows"]
        assert sum(r.scores.get("passed") or 0 for r in run.results) == expected.get("passed", 0)
        for metric, wanted in expected["metrics"].items():
            found = run.metrics[metric]
            assert (found.count, found.mean) == (wanted["scored"], pytest.approx(wanted["mean"]))


def test_public_inspect_logs(data):
    for book, path, expected in public(data, "inspect"):
        try:
            book.ingest(path)
        except LedgerError as error:
            assert path.name.startswith("maker-")
            assert ("incomplete" if expected["scorers"] else "no sample has a score") in str(error)
        for scorer, wanted in expected["scorers"].items():
            book.ingest(path, name="run", partial=True)
            found = scores(book, "run", scorer).items()
            assert {c: fmean(v) if type(v) is list else v for c, v in found} == wanted["byId"]


def test_public_promptfoo_files(data):
    for book, path, expected in public(data, "promptfoo"):
        results = [r for run in book.ingest(path).runs for r in book.run(run.name).results]
        assert [r.status for r in results] == ["ok"] * expected["rows"]
        assert len(cases(book)) == expected["distinctVars"]
        assert sum(r.scores["passed"] for r in results) == expected["passed"]
        assert fmean(r.scores["overall"] for r in results) == pytest.approx(expected["meanScore"])
        assert dict(expected["tests"]).items() <= {(r.case_id, r.scores["passed"]) for r in results}


@pytest.mark.parametrize(
    ("qrels", "run"), [("qrels.test", "results.test"), ("rag24.qrels", "rag24.run")]
)
def test_trec_equals_trec_eval(lite, data, qrels, run):
    expected = load(data / "trec" / "expected.json")[run]
    lite.add_cases(data / "trec" / qrels)
    done = lite.ingest(data / "trec" / run, name="r", cutoffs=[1, 3, 5, 10, 20, 100])
    found = {
        r.case_id: {theirs: r.scores[ours] for theirs, ours in TREC.items()}
        for r in lite.run("r").results
    }
    assert found == {
        topic: pytest.approx({name: figures[name] for name in TREC}, abs=1e-6)
        for topic, figures in expected["perQuery"].items()
    }
    assert all(topic in notes(done) for topic in expected.get("runQueriesWithoutQrels", ()))


@pytest.mark.parametrize("with_cases", [True, False])
@pytest.mark.parametrize("name", ["smoke-v1", "smoke-v2"])
def test_a_core_chain_report_gets_its_raw_runs_verdict(data, name, with_cases):
    raw, old = Ledger(suite="raw"), Ledger(suite="old")
    for book in (raw, old)[: 1 + with_cases]:
        book.add_cases(data / "rag" / "eval_sets" / "multi_scenario_smoke.json")
    raw.ingest(data / "rag" / "runs" / f"{name}.jsonl")
    old.ingest(data / "rag" / "reports" / f"{name}.json")

    def verdicts(book):
        gates = book.gate(name, policy="rag").gates
        return [(gate.id, gate.status, gate.observed, gate.failing_groups) for gate in gates]

    assert verdicts(old) == verdicts(raw)
