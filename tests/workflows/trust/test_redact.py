import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

from sqlalchemy import make_url

from ledger import Ledger
from tests.support import EXAMPLE, contents, refused, sql, write_gate, write_rows

SECRET = "zebra-secret"


def secret_run(name):
    row = {"id": "a", "question": f"{SECRET}?", "expectedKeywords": [f"{SECRET} word", "found"]}
    row |= {
        "answer": f"found {SECRET} {name} " * 900,
        "metadata": {"user": SECRET},
        "response": SECRET,
    }
    row |= {
        "retrieved": [{"id": "d", "text": "giraffe-secret", "metadata": {"by": "giraffe-secret"}}]
    }
    return write_rows(f"{name}.jsonl", row, {"id": "b", "answer": "harmless"})


def on_disk():
    return b"".join(path.read_bytes() for path in Path().glob("ledger.db*"))


def test_redaction_erases_the_texts_and_leaves_every_proof_standing(book, db):
    book.ingest(secret_run("one"), secret_run("two"))
    decision = book.gate("two", baseline="one")
    # Question and expectations; two answers, their shared details, two missing keywords.
    assert book.redact(case_id="a", reason="erasure request").erased == 7
    assert SECRET not in str(contents(db))
    assert "giraffe-secret" in str(contents(db))
    book.redact(document_id="d", reason="erasure request")
    assert "secret" not in str(contents(db))
    assert [result.answer for result in book.run("one").results] == ["[erased]", "harmless"]
    assert (book.journal()[-1].subject, book.journal()[-1].note) == (
        "document d",
        "erasure request",
    )
    assert (book.verify().ok, book.replay()[0].outcome) == (True, "identical")
    assert book.gate("two", baseline="one").decision_id == decision.decision_id
    assert book.redact(case_id="a", reason="again").erased == 0


def test_the_text_leaves_free_pages_and_the_log_while_others_are_connected(lite):
    lite.check(EXAMPLE)
    with closing(sqlite3.connect("ledger.db")) as idle:
        idle.execute("SELECT * FROM suite").fetchall()
        lite.ingest(secret_run("one"), partial=True, add_cases=True)
        assert SECRET.encode() in Path("ledger.db-wal").read_bytes()
        lite.redact(case_id="a", reason="erasure request")
        assert SECRET.encode() not in on_disk()


def test_hashes_can_be_stored_in_place_of_texts_and_still_be_scored(lite):
    lite.ingest(secret_run("one"), secret_run("two"), hashes_only=True)
    assert b"secret" not in on_disk()
    assert lite.gate(
        "two", policy=write_gate(kind='"limit"', metric='"keyword_coverage"', min=0.5)
    ).passed
    assert lite.verify().ok
    assert not lite.ingest("two.jsonl", hashes_only=True).runs[0].stored


def test_a_case_whose_expectations_are_erased_cannot_go_unscored(lite):
    lite.ingest(secret_run("one"))
    lite.redact(case_id="a", reason="erasure request")
    with refused("expectations of case 'a' were erased"):
        lite.ingest(write_rows("two.jsonl", {"id": "a", "answer": "x"}, {"id": "b", "answer": "y"}))


def test_a_redaction_needs_one_known_subject_and_a_reason(lite):
    lite.check(EXAMPLE)
    for options, phrase in (
        ({"reason": "r"}, "either"),
        ({"reason": " ", "case_id": "order-status"}, "blank"),
        ({"reason": "r", "case_id": "order-stats"}, "did you mean"),
        ({"reason": "r", "document_id": "x"}, "no document"),
    ):
        with refused(phrase):
            lite.redact(**options)


def test_prose_in_a_case_file_is_kept_as_a_note_and_erased_with_its_case(lite):
    row = {"id": "a", "ground_truth": SECRET, "background": SECRET * 20, "team": "web"}
    lite.add_cases(write_rows("cases.jsonl", row))
    assert lite.cases().cases[0].tags == {key: row[key] for key in row if key != "id"}
    lite.redact(case_id="a", reason="erasure request")
    assert (lite.cases().cases[0].tags, SECRET.encode() in on_disk()) == ({"team": "web"}, False)


def test_a_role_that_cannot_rewrite_the_table_erases_nothing(postgres):
    url = postgres()
    Ledger(url).check(EXAMPLE)
    role = f"writer_{uuid.uuid4().hex}"
    sql(url, f"CREATE ROLE {role} LOGIN PASSWORD 'word'")
    sql(url, f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}")
    theirs = make_url(url).set(username=role, password="word").render_as_string(False)
    before = contents(url)
    with refused("only the owner"):
        Ledger(theirs).redact(case_id="order-status", reason="request")
    assert contents(url) == before
    sql(url, f"DROP OWNED BY {role}", f"DROP ROLE {role}")
