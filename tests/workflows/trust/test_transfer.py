import hashlib
import json
from pathlib import Path

import pytest

from ledger import Ledger
from tests.support import EXAMPLE, contents, refused, write, write_rows, write_scores


def fill(book):
    ids = book.check(EXAMPLE).decision_ids
    book.promote("production")
    book.redact(case_id="frame-size", reason="asked to")
    row = {"id": "b", "score": 0.1, "tags": {"Zone": "é", "area": "退款"}, "answer": "a\u2028b\r\n"}
    other = Ledger(book._db, suite="other")
    other.ingest(
        write_rows("r.jsonl", row, row | {"id": "B", "trial": 2}), write_scores("s", b=0, B=1)
    )
    return ids["bigger-context"], other.gate("s", baseline="r").decision_id


def test_both_engines_give_the_same_digests_and_verdicts(lite, postgres):
    server = Ledger(postgres())
    assert fill(lite) == fill(server)
    assert [run.digest for run in lite.runs()] == [run.digest for run in server.runs()]
    assert lite.replay() == server.replay()


def test_a_ledger_goes_to_postgresql_and_back_unchanged(lite, postgres):
    fill(lite)
    head, server, back = lite.verify().head, Ledger(postgres()), Ledger("back.db")
    lite.export_bundle("out.jsonl")
    assert server.import_bundle("out.jsonl").head == head
    server.export_bundle("back.jsonl")
    assert Path("back.jsonl").read_bytes() == Path("out.jsonl").read_bytes()
    back.import_bundle("back.jsonl")
    assert contents("back.db") == contents("ledger.db")
    assert {replay.outcome for replay in server.replay()} == {"identical"}
    server.gate("scoped-context")
    assert server.verify(head=head).ok


def test_one_decision_travels_with_what_it_needs_and_no_more(book, cli):
    blocked, _ = fill(book)
    head = cli.json("export", "--decision", blocked[:6], "-o", "one.jsonl")["head"]
    assert "scoped-context" not in Path("one.jsonl").read_text(encoding="utf-8")
    excerpt = Ledger("excerpt.db")
    assert excerpt.import_bundle("one.jsonl").head == head
    assert [(replay.decision_id, replay.outcome) for replay in excerpt.replay()] == [
        (blocked, "identical")
    ]
    assert excerpt.decision(blocked).cases == book.decision(blocked).cases


def test_a_late_decision_leaves_its_runs_ancestors_behind(lite):
    for number in range(4):
        lite.add_cases(write("cases.csv", f"id,question\na,Version {number}?\nb,Same\n"))
        lite.ingest(write_scores(f"r{number}", a=number, b=1))
    lite.export_bundle("one.jsonl", decision_id=lite.gate("r3", baseline="r2").decision_id)
    excerpt = Ledger("excerpt.db")
    excerpt.import_bundle("one.jsonl")
    assert [(run.name, run.parent) for run in excerpt.runs()] == [("r2", None), ("r3", "r2")]
    assert excerpt.replay()[0].outcome == "identical"
    assert excerpt.add_cases(write("cases.csv", "id,question\na,New?\n")).version == 5


def resealed(lines):
    checksum = hashlib.sha256("".join(lines[:-1]).encode()).hexdigest()
    return [*lines[:-1], json.dumps({"end": f"sha256:{checksum}"})]


def replaced(old, new):
    return lambda lines: [line.replace(old, new) for line in lines]


@pytest.mark.parametrize(
    ("damage", "phrase"),
    [
        (lambda lines: lines[:-40], "cut short"),
        (lambda lines: [*lines[:50], lines[50][:-3]], "line 51"),
        (lambda lines: lines + lines, "checksum"),
        (lambda _: ['{"id": "a"}'], "not a bundle"),
        (replaced("any bicycle", "a bicycle"), "checksum"),
        (replaced("ledger_0", "ledger_9"), "schema"),
        (lambda lines: resealed(replaced("64000000000", "94000000000")(lines)), "refund-deadline"),
        (lambda lines: resealed(replaced("64000000000", '"high"')(lines)), "damaged"),
        (lambda lines: resealed(replaced("64000000000", "9" * 19)(lines)), ""),
        (lambda lines: resealed(replaced('"table":"tag"', '"table":"x"')(lines)), "not one of"),
        (lambda lines: resealed([line for line in lines if line != '[1,"default"]']), "damaged"),
    ],
)
def test_a_damaged_bundle_adds_nothing(book, damage, phrase):
    source = Ledger("source.db")
    source.check(EXAMPLE)
    source.export_bundle("good.jsonl")
    Path("bad.jsonl").write_text("\n".join(damage(Path("good.jsonl").read_text().splitlines())))
    with refused(phrase):
        book.import_bundle("bad.jsonl")
    assert book.import_bundle("good.jsonl").head == source.verify().head
    with refused("not empty"):
        book.import_bundle("good.jsonl")


def test_neither_export_nor_backup_overwrites_a_ledger(lite):
    lite.check(EXAMPLE)
    with refused("the ledger itself"):
        lite.export_bundle("./ledger.db")
    with refused("exists already"):
        lite.backup("ledger.db")
    with refused("nowhere/b.db", "cannot be written"):
        lite.backup("nowhere/b.db")
