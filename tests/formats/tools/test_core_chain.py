from tests.formats.tools.files import report, scores
from tests.formats.tools.files import report_row as row
from tests.support import refused, write_rows


def test_a_report_ties_with_the_raw_run_that_it_describes(book):
    expected = {"expectedKeywords": ["网络", "账号", "重启"], "expectedHitType": "rag"}
    case = {"id": "vpn", "scenario_id": "it", "expectedSourceContains": ["vpn.md"]} | expected
    book.add_cases(write_rows("cases.jsonl", case))
    raw = {"id": "vpn", "answer": "先确认网络和账号", "retrieved": ["a", "b", "vpn.md"]}
    raw |= {"hitType": "rag", "scenarioId": "it", "elapsedMs": 900}
    book.ingest(report("old", row("vpn")), write_rows("raw.jsonl", raw))
    assert book.run("old").results[0].scores == book.run("raw").results[0].scores
    assert book.run("old").metrics == book.run("raw").metrics
    assert book.gate("raw", baseline="old").passed


def test_no_expectation_is_not_applicable_and_an_error_is_unmeasured(lite):
    bare = row("bare", source_recall_hit=None, mrr=0, expected_keywords=[], keyword_coverage=1)
    foreign = row("foreign", retrieval={"scenario_id": "hr"})
    lite.ingest(report("a", bare, row("down", error="timeout", retrieval={}), foreign))
    assert scores(lite, "a", "source_hit") == {"bare": "n/a", "down": None, "foreign": 1}
    assert scores(lite, "a", "keyword_coverage")["bare"] == "n/a"
    assert scores(lite, "a", "scenario_match") == {"bare": 1, "down": None, "foreign": 0}


def test_a_folder_of_reports_is_history_in_the_order_of_its_dates(lite):
    later = report("a", row("c", source_recall_hit=False), created_at="2025-03-02T08:00:00+08:00")
    lite.ingest(later, report("b", row("c"), created_at="2025-03-01T09:00:00+00:00"))
    assert (lite.run("a").parent, lite.run("a").date) == ("b", "2025-03-02T00:00:00Z")
    assert [(drop.run, drop.metric) for drop in lite.regressions()] == [("a", "source_hit")]


def test_reports_that_cannot_be_used_say_why(lite):
    with refused("incomplete", "counts 2 cases, but holds 1"):
        lite.ingest(report("a", row("c"), total=2))
    with refused("core-chain report", "$.rows[1]", "appears twice"):
        lite.ingest(report("a", row("c"), row("c")))
    with refused("$.created_at", "'01/02/2025'"):
        lite.ingest(report("a", row("c"), created_at="01/02/2025"))
    with refused("no per-case results"):
        lite.ingest(report("a"))
