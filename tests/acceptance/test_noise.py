"""Real reruns of a reranker, and real trials of an agent."""

import csv
from collections import defaultdict

from ledger import Ledger


def test_no_rerun_gets_a_settled_block_and_bm25_does(lite, data):
    folder, reruns = data / "noise" / "dl19", [f"gpt{n}" for n in range(1, 6)]
    lite.add_cases(folder / "qrels.txt")
    for name in [*reruns, "bm25"]:
        others = [folder / f"{other}.run" for other in reruns if other != name][:4]
        lite.ingest(*others, repeat=f"not-{name}", relevance_level=2)
        lite.ingest(folder / f"{name}.run", name=name, relevance_level=2)
        decision = lite.gate(name, baseline=f"not-{name}", policy="noisy", detail=0)
        assert (not decision.passed and not decision.retest) == (name == "bm25"), name
    assert {one.outcome for one in lite.replay()} == {"identical"}
    lite.export_bundle("one.jsonl", decision_id="latest")
    (copy := Ledger("copy.db")).import_bundle("one.jsonl")
    assert copy.replay()[0].outcome == "identical"


def test_noise_names_the_flaky_agent_tasks(lite, data):
    file, seen = data / "noise" / "tau-airline.csv", defaultdict(set)
    for row in csv.DictReader(file.read_text().splitlines()):
        seen[row["caseId"]].add(row["score"])
    lite.ingest(file)
    flaky = {case.case_id for case in lite.noise("tau-airline").flaky}
    assert flaky == {case for case, scores in seen.items() if len(scores) > 1} != set()
