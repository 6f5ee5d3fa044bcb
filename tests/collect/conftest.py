import pytest

from tests.support import write_rows


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr("ledger.collect.asking.FIRST_WAIT", 0.01)


@pytest.fixture
def suite(lite):
    """Adds a case for each question, named after it, which expects the word "fee"."""

    def add(*questions, **fields):
        rows = ({"id": q, "question": q, "expectedKeywords": ["fee"]} | fields for q in questions)
        lite.add_cases(write_rows("cases.jsonl", *rows))
        return lite

    return add
