"""Small files in each tool's shape, and ways to look at what was stored from them."""

import json
import sys

from tests.support import write, write_json

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

NAN = float("nan")


def scores(book, run, metric):
    """By case id, with a list where there are several trials. "n/a" has no score at all."""
    found = {}
    for result in book.run(run).results:
        found.setdefault(result.case_id, []).append(result.scores.get(metric, "n/a"))
    return {case: trials if len(trials) > 1 else trials[0] for case, trials in found.items()}


def cases(book):
    return {case.id: case for case in book.cases().cases}


def notes(ingested):
    return "\n".join(note for run in ingested.runs for note in run.notes)


def grade(metric, score, reason="", **more):
    about = {"assertion": {"type": "javascript", "metric": metric}}
    return {"pass": bool(score), "score": score, "reason": reason} | about | more


def promptfoo_row(title, *grades, variables=None, test=None, **more):
    variables, grades = variables or {"question": f"{title}?"}, grades or [grade("recall", 1)]
    passed = all(part["pass"] for part in grades)
    blend = sum(part["score"] or 0 for part in grades) / len(grades)
    return {
        "promptIdx": 0,
        "testIdx": 0,
        "provider": {"id": "rag"},
        "prompt": {"label": "{{question}}"},
        "testCase": {"description": title, "vars": variables} | (test or {}),
        "vars": variables,
        "response": {"output": "An answer."},
        "gradingResult": {"pass": passed, "score": blend, "componentResults": list(grades)},
        "namedScores": {part["assertion"]["metric"]: part["score"] for part in grades},
        "score": blend,
        "success": passed,
        "latencyMs": 40,
    } | more


def promptfoo(name, *rows, version=3, **more):
    summary = {"version": version, "results": rows, "stats": {}}
    return write_json(f"{name}.json", {"results": summary} | more)


def sample(name, epoch=1, more=None, **values):
    return {
        "id": name,
        "epoch": epoch,
        "input": f"{name}?",
        "output": {"choices": [{"message": {"content": [{"type": "text", "text": "Yes."}]}}]},
        "scores": {scorer: {"value": value} for scorer, value in values.items()},
    } | (more or {})


def inspect_header(status="success", epochs=1, **dataset):
    spec = {"task": "desk", "dataset": dataset, "config": {"epochs": epochs}}
    return {"version": 2, "status": status, "eval": spec | {"packages": {"inspect_ai": "0.3.200"}}}


def inspect_json(name, *samples, **header):
    return write_json(f"{name}.json", inspect_header(**header) | {"samples": samples})


def inspect_eval(name, *samples, method=zipfile.ZIP_ZSTANDARD, killed=False, **header):
    start = {key: value for key, value in inspect_header(**header).items() if key != "status"}
    with zipfile.ZipFile(f"{name}.eval", "w", method) as archive:
        archive.writestr("_journal/start.json", json.dumps(start))
        for one in samples:
            archive.writestr(f"samples/{one['id']}_epoch_{one['epoch']}.json", json.dumps(one))
        if not killed:
            archive.writestr("header.json", json.dumps(inspect_header(**header)))
    return f"{name}.eval"


def metric(name, score, threshold=0.5, **more):
    success = score is not None and score >= threshold
    return {"name": name, "score": score, "threshold": threshold, "success": success} | more


def deepeval_case(name, question, *metrics, **more):
    passed = all(one["success"] for one in metrics)
    given = {"name": name, "input": question, "actualOutput": "An answer."}
    return given | {"success": passed, "metricsData": metrics} | more


def deepeval(name, *tests, wrapped=False, **more):
    run = {"testCases": tests, "conversationalTestCases": [], "testPassed": len(tests)} | more
    return write_json(f"{name}.json", {"testRunData": run} if wrapped else run)


def junit(name, *tests, suite='name="api"'):
    return write(
        f"{name}.xml", f"<testsuites><testsuite {suite}>{''.join(tests)}</testsuite></testsuites>"
    )


def report_row(name, **more):
    return {
        "case_id": name,
        "question": f"{name}?",
        "scenario_id": "it",
        "hit_type": "rag",
        "expected_hit_type": "rag",
        "hit_type_matched": True,
        "source_recall_hit": True,
        "expected_source_rank": 3,
        "mrr": 0.3333,
        "expected_keywords": ["网络", "账号", "重启"],
        "keyword_hits": ["网络", "账号"],
        "keyword_coverage": 0.6667,
        "answer_preview": "先确认",
        "elapsed_ms": 900,
        "retrieval": {"scenario_id": "it"},
        "error": "",
    } | more


def report(name, *rows, **more):
    given = {"report_type": "core_chain_evaluation", "total": len(rows), "rows": rows}
    return write_json(f"{name}.json", given | more)
