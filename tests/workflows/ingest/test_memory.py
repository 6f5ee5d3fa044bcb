"""A suite is told once how to read its files."""

from pathlib import Path

from ledger import Ledger
from tests.formats.inference.files import saved, verdict
from tests.support import contents, refused, tamper

TOLD = {"columns": {"name": "caseId", "mark": "score"}, "missing": [-1], "split_by": "arm"}
FILE = "name,arm,mark\na,x,-1\nb,x,7"


def test_the_next_file_needs_no_options(book):
    book.ingest(saved(FILE, "one.csv"), **TOLD)
    (second,) = book.ingest(saved(FILE, "two.csv")).runs
    assert [result.scores["score"] for result in book.run("two-x").results] == [None, 7]
    assert second.columns[0].why == "the suite remembers it"
    assert [entry.action for entry in book.journal()].count("reading") == 1


def test_it_is_verified_and_travels_in_a_bundle(book, db):
    book.ingest(saved(FILE), **TOLD)
    book.export_bundle("all.jsonl")
    other = Ledger("other.db")
    other.import_bundle("all.jsonl")
    assert other.reading() == book.reading()
    assert other.reading().runs.columns == TOLD["columns"]
    tamper(db, "UPDATE suite_reading SET body = '{}'")
    assert [damage.subject for damage in book.verify().problems] == ["reading #1 of suite default"]


def test_nothing_is_remembered_from_a_dry_run_a_refusal_or_an_extension(lite):
    lite.ingest(saved("id,score\na,1\nb,0"))
    before = contents("ledger.db")
    lite.ingest(saved(FILE, "dry.csv"), dry_run=True, **TOLD)
    with refused("not in suite"):
        lite.ingest(saved(FILE + "\nc,x,1", "bad.csv"), **TOLD)
    assert contents("ledger.db") == before
    lite.ingest("r.csv", extend="r", columns={"score": "second_opinion"})
    assert lite.reading().runs.columns == {}


def test_each_suite_and_each_kind_of_file_has_its_own(lite):
    lite.add_cases(saved("name,mark\na,x\nb,y", "cases.csv"), columns={"name": "caseId"})
    assert lite.add_cases("cases.csv").unchanged == 2
    with refused("--column name=caseId"):
        lite.ingest(saved("name,f1\na,1\nb,1"))
    with refused("no column is a case's id"):
        Ledger("ledger.db", suite="other").add_cases("cases.csv")


def test_a_file_with_the_field_itself_or_a_new_option_outranks_the_memory(lite):
    lite.ingest(saved("id,mark\na,1", "one.csv"), columns={"mark": "score"})
    lite.ingest(saved("id,mark,score\na,1,0", "two.csv"))
    lite.ingest(saved("id,mark,points\na,1,5", "three.csv"), columns={"points": "score"})
    assert [lite.run(name).results[0].scores["score"] for name in ("two", "three")] == [0, 5]
    assert lite.reading().runs.columns == {"points": "score"}


def test_an_encoding_is_used_only_where_it_is_needed(lite):
    text = "id,score\n退款,1"
    for name, encoding in (("one", "gb18030"), ("two", "gb18030"), ("three", "utf-8")):
        Path(f"{name}.csv").write_bytes(text.encode(encoding))
    lite.ingest("one.csv", encoding="gb18030")
    lite.ingest("two.csv", "three.csv")
    assert len({run.digest for run in lite.runs()}) == 1


def test_a_declared_figure_is_not_gated_until_it_is_given_a_direction(lite):
    assert verdict(lite, "id,f1,style\na,1,9", "id,f1,style\na,1,1") == "BLOCK"
    lite.reading(columns={"style": "figures.style"})
    assert lite.gate("after", baseline="before").decision == "PASS"
    lite.reading(higher_is_better=["style"])
    assert lite.gate("after", baseline="before").decision == "BLOCK"


def test_a_count_that_is_given_a_direction_is_gated(lite):
    files = "id,f1,n_citations\na,1,9", "id,f1,n_citations\na,1,1"
    assert verdict(lite, *files, higher_is_better=["n_citations"]) == "BLOCK"


def test_the_command_shows_changes_and_forgets(cli):
    cli("ingest", saved(FILE), "--column", "name=caseId", "--missing", "-1")
    assert "--column name=caseId" in cli("reading").out
    changed = cli.json("reading", "--column", "mark=score", "--forget", "missing")["runs"]
    assert (changed["columns"], changed["missing"]) == (TOLD["columns"], [])
    assert "did you mean 'mark'" in cli("reading", "--forget", "mrak").err
    assert "told nothing" in cli("reading", "--forget", "all").out


def test_a_dry_run_prints_each_columns_meaning_and_why(cli):
    file = saved("qid,verdict,latency_s,tone,topic,spare\na,correct,2,1,x,")
    rows = [" ".join(line.split()) for line in cli("ingest", file, "--dry-run").out.splitlines()]
    assert rows[0] == "column meaning why"
    assert {
        "qid caseId a usual name for it",
        "latency_s timing, gated only on request its name has the word 's'",
        "tone quality, higher is assumed better it holds numbers, and its name says no more",
        "topic label its values are text",
        "spare ignored it is empty",
    } <= set(rows)
    assert "qid" in cli("cases", "add", file, "--dry-run").out
