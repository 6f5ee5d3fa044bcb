"""Run files as people save them read the same as clean ones, or are refused with the cause."""

import json
from pathlib import Path

import openpyxl
import pytest

from ledger import Ledger
from tests.support import refused, spawn, write, write_json, write_rows

CLEAN = "caseId,score,critical,contextDocumentIds\n007,0.5,true,a|b\n退款,1,false,c\n"
ROWS = [
    {"caseId": "007", "score": 0.5, "critical": True, "contextDocumentIds": ["a", "b"]},
    {"caseId": "退款", "score": 1, "critical": False, "contextDocumentIds": ["c"]},
]
SPELLINGS = {
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + CLEAN.replace(",", ";").replace("0.5", "0,5"),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "title.csv": "Nightly run, 3 March\nID,4711\n\n" + CLEAN,
    "blank-rows.csv": CLEAN.replace("\n", "\n,,,\n\n  \n"),
    "headers.csv": CLEAN.replace("caseId,score,", " Case ID ,SCORE,").replace(
        "tDocumentI", "t_document-i"
    ),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "flags.csv": CLEAN.replace("true", "YES").replace("false", "0"),
    "json-list.csv": CLEAN.replace("a|b", '"[""a"", ""b""]"'),
    "python-list.csv": CLEAN.replace("a|b", "\"['a', 'b']\""),
    "numpy-list.csv": CLEAN.replace("a|b", "['a' 'b']"),
    "comma-list.csv": CLEAN.replace("a|b", '"a, b"'),
    "index.csv": "".join(f"{n},{row}\n" for n, row in zip(["", 0, 1], CLEAN.split(), strict=True)),
    "unnamed.csv": "Unnamed: 0," + CLEAN.replace("\n0", "\n0,0").replace("\n退", "\n1,退"),
    "wide-digits.csv": CLEAN.replace("0.5", "０．５"),
    "array.json": json.dumps(ROWS, indent=2),
    "lines.jsonl": "\n\n".join(map(json.dumps, ROWS)),
    "lines.json": "\n".join(map(json.dumps, reversed(ROWS))),
}


def digest_of(file, **options):
    book = Ledger(f"{file}.db")
    book.ingest(file, name="run", **options)
    return book.runs()[0].digest


def scores(book, run="r"):
    return {result.case_id: result.scores for result in book.run(run).results}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_saved_file_reads_as_the_clean_one(name):
    Path(name).write_bytes(SPELLINGS[name].encode())
    assert digest_of(name) == digest_of(write("clean.csv", CLEAN))


def test_the_clean_file_reads_as_written(lite):
    lite.ingest(write("r.csv", CLEAN))
    first = lite.run("r").results[0]
    assert (first.case_id, first.scores["score"], first.context_document_ids) == (
        "007",
        0.5,
        ["a", "b"],
    )
    assert [case.critical for case in lite.cases().cases] == [True, False]


def test_a_workbook_reads_as_the_clean_file(lite):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("results")
    for row in (["Title"], [], list(ROWS[0]), ["007", 0.5, True, "a|b"], ["退款", 1, False, "c"]):
        sheet.append(row)
    book.save("r.xlsx")
    assert digest_of("r.xlsx") == digest_of(write("clean.csv", CLEAN))
    book.copy_worksheet(sheet)["B5"] = "good"
    book.save("two.xlsx")
    with refused("several sheets", "--sheet"):
        lite.ingest("two.xlsx")
    with refused("sheet 'results Copy', row 5, score", "'good'"):
        lite.ingest("two.xlsx", sheet="results Copy")


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(lite, encoding):
    Path("r.csv").write_bytes(CLEAN.encode(encoding))
    with refused("r.csv", "--encoding"):
        lite.ingest("r.csv")
    assert digest_of("r.csv", encoding=encoding) == digest_of(write("clean.csv", CLEAN))


def test_standard_input_needs_a_name():
    assert "--name" in spawn("ingest", "-", input=CLEAN).err
    assert spawn("ingest", "-", "--name", "run", input=SPELLINGS["array.json"]).code == 0
    assert Ledger().runs()[0].digest == digest_of(write("clean.csv", CLEAN))


def test_a_long_array_is_read_across_buffers(lite):
    rows = [{"id": n, "score": n % 2, "answer": "é" * 700} for n in range(1200)]
    lite.ingest(write_json("r.json", rows))
    assert (lite.trend().runs[0].metrics["score"].count, lite.history("1199").runs[0].scores) == (
        1200,
        {"score": 1},
    )


@pytest.mark.parametrize(
    ("name", "text", "phrases"),
    [
        ("r.csv", "id,score,critcal\na,1,yes\n", ["'critcal'", "did you mean 'critical'"]),
        ("r.csv", "id,score,is_critical\na,1,yes\n", ["did you mean 'critical'"]),
        ("r.csv", "id,scroe\na,1\n", ["did you mean 'score'"]),
        ("r.csv", "id,allowed_docs\na,d\n", ["did you mean 'allowedDocumentIds'"]),
        ("r.csv", "id,expectedKeyword\na,d\n", ["did you mean 'expectedKeywords'"]),
        ("r.csv", "id,score\na,1\nb,oops\n", ["line 3, score", "'oops'"]),
        ("r.csv", "id,recall\na,1\nb,oops\nc,oops\n", ["line 3, recall", "'oops'"]),
        ("r.csv", "id,recall\na,85%\nb,90%\n", ["line 2, recall", "'85%'"]),
        ("r.csv", "id,cost\na,1.5 USD\nb,2 USD\n", ["line 2, cost", "'1.5 USD'"]),
        ("r.csv", "id,cost\na,$1.5\nb,$-2\n", ["line 2, cost", "'$1.5'"]),
        ("r.csv", "id,score\na,inf\n", ["line 2, score"]),
        ("r.csv", "id,score\na,1e30\n", ["line 2, score", "finite"]),
        ("r.csv", 'id,score\na,"1,234"\n', ["line 2, score", "--decimal"]),
        ("r.csv", "id;score\na;1.234\nb;0,5\n", ["line 2, score", "thousands"]),
        ("r.csv", "id,score\na,0,5\n", ["line 2", "under no column"]),
        ("r.csv", 'id,score,answer\na,1,"open\nb,0,x\n', ["line 2", "quote"]),
        ("r.csv", "id,score\na,1\na,0\n", ["line 3", "appears twice", "trial"]),
        ("r.csv", "id,score\n,1\n", ["line 2, id"]),
        ("r.csv", "id,score,Score\na,1,0\n", ["same field"]),
        ("r.csv", "id,score,score\na,1,0\n", ["appears twice"]),
        ("r.csv", "id,score,critical\na,1,maybe\n", ["line 2, critical", "'maybe'"]),
        ("r.csv", "id,score,status\na,1,failed\n", ["line 2, status", "--column"]),
        ("r.csv", "name,score\na,1\n", ["name, score", "--column name=caseId"]),
        ("r.csv", "id,score\n", ["no rows"]),
        ("r.csv", "", ["empty"]),
        ("r.csv", "id,trial,critical\na,1,yes\na,2,no\n", ["line 3", "disagree"]),
        ("r.jsonl", '{"id":"a","score":1}\n{"id":"b","sco', ["line 2", "cut short"]),
        ("r.jsonl", '{"id":"a","score":1,"score":0}\n', ["line 1", "appears twice"]),
        ("r.jsonl", '{"id":"a:","score" :1,"score":0}\n', ["line 1", "appears twice"]),
        ("r.jsonl", '{"id":"a","scores":{"f":1,"\\u0066":0}}\n', ["$.scores", "appears twice"]),
        ("r.jsonl", '{"id":"a","retrieved":[{"id":1,"id":2}]}\n', ["appears twice"]),
        ("r.jsonl", '{"id":"a","score":Infinity}\n', ["line 1, score"]),
        ("r.jsonl", '{"id":"a","score":1}\n{"score":1}\n', ["line 2", "no caseId"]),
        ("r.jsonl", '{"id":"a","scores":{"f":"high"}}\n', ["line 1, scores: f", "'high'"]),
        ("r.jsonl", '{"id":"a","scores":{"error":0}}\n', ["'error'", "rename"]),
        ("r.jsonl", '{"id":"a","score":1,"scores":{"score":0}}\n', ["given twice"]),
        ("r.jsonl", '{"id":"a","tags":{"critical":true}}\n', ["case field"]),
        ("r.json", '[{"id":"a","score":1},\n{"id":"b","score":1}', ["line 2", "ends too early"]),
        ("r.json", '[{"id":"a","score":1},\n7]', ["$[1]", "expected an object"]),
    ],
)
def test_bad_input_is_located_and_nothing_is_stored(lite, name, text, phrases):
    with refused(f"{name}: ", *phrases):
        lite.ingest(write("good.csv", "id,score\na,1\n"), write(name, text))
    assert not Path("ledger.db").exists() or not Path("ledger.db").stat().st_size


@pytest.mark.parametrize("cell", ["", "NaN", "N/A", "null", "#N/A"])
def test_a_score_that_is_not_there_is_unmeasured(lite, cell):
    lite.ingest(write("r.csv", f"id,score,recall\na,1,1\nb,{cell},{cell}\n"))
    assert scores(lite)["b"] == {"error": 0, "recall": None, "score": None}


def test_columns_are_metrics_or_text_by_their_cells(lite):
    text = """
        id,passed,model,seedId,faithfulness,notes
        a,TRUE,,1,,
        b,FALSE,4,2,,
        c,yes,small,3,,
        d,no,large,4,,
        e,no,huge,5,,
    """
    notes = lite.ingest(write("r.csv", text)).runs[0].notes
    assert scores(lite)["b"] == {"error": 0, "faithfulness": None, "passed": 0}
    assert lite.cases().cases[1].tags == {"model": "4", "seed_id": "2"}
    assert "text: seed_id, model" in notes


def test_columns_can_be_mapped_kept_or_dropped(lite):
    write("r.csv", "name,grade,critcal,epoch\na,1,yes,1700000000000\n")
    lite.ingest(
        "r.csv", columns={"name": "caseId", "Grade": "score", "critcal": "critcal", "epoch": "-"}
    )
    assert scores(lite) == {"a": {"critcal": 1, "error": 0, "score": 1}}
    with refused("--column nope"):
        lite.ingest(write("s.csv", "id,score\na,1\n"), columns={"nope": "critical"})


def test_an_ambiguous_decimal_is_settled_by_the_file_or_the_option(lite):
    lite.ingest(write("r.csv", "id;score\na;1,234\nb;0,5\n"))
    lite.ingest(write("s.csv", "id;score\na;1,234\nb;2\n"), decimal=",")
    assert scores(lite)["a"]["score"] == scores(lite, "s")["a"]["score"] == 1.234


def test_nested_numbers_timings_and_texts_without_ids(lite):
    row = {"id": 7, "answer_confidence": {"score": 0.5, "level": "low"}, "elapsedMs": 12}
    row |= {"stageTimingsMs": {"rerank": 3}, "retrieved": [{"text": "same"}, {"text": "same"}]}
    lite.ingest(write_rows("r.jsonl", row))
    (result,) = lite.run("r").results
    assert result.scores == {
        "answer_confidence.score": 0.5,
        "elapsed_ms": 12,
        "error": 0,
        "stage.rerank_ms": 3,
    }
    assert result.labels == {"answer_confidence.level": "low"}
    assert [name[:5] for name in result.context_document_ids] == ["text:"]


def test_a_blank_list_was_not_recorded_but_an_empty_one_was(lite):
    lite.ingest(write("r.csv", "id,contextDocumentIds,allowedDocumentIds\na,,\nb,[],[]\n"))
    assert [result.context_document_ids for result in lite.run("r").results] == [None, []]
    assert [case.allowed_document_ids for case in lite.cases().cases] == [None, []]


def test_a_score_beside_an_error_is_evidence_and_not_a_measurement(lite):
    lite.ingest(write("r.csv", "id,score,error,elapsedMs\na,1,judge crashed,90\nb,1,None,5\n"))
    failed, fine = lite.run("r").results
    assert (failed.status, fine.status) == ("error", "ok")
    assert failed.scores == {"elapsed_ms": 90, "error": 1, "score": None}
    assert failed.evidence[0].text == "1"
