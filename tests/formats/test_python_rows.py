"""Rows and data frames in place of files, with the real libraries."""

import gc
import subprocess
import sys
import tempfile
import uuid
from collections import namedtuple
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ledger.model import limits
from tests.formats.tools.files import cases, notes, scores
from tests.support import refused, write_rows

ROWS = [
    {"id": "007", "score": 0.9, "answer": "三十天\u2028。", "contextDocumentIds": ["a", "b"]},
    {"id": "b", "score": None, "answer": "No.\n", "contextDocumentIds": []},
]
Row = namedtuple("Row", ROWS[0])
FORMS = {
    "list": list,
    "generator": lambda rows: (row for row in rows),
    "named tuples": lambda rows: [Row(**row) for row in rows],
    "series": lambda rows: [row for _, row in pd.DataFrame(rows).iterrows()],
    "pandas": pd.DataFrame,
    "pandas, indexed": lambda rows: pd.DataFrame(rows).set_index("id"),
    "pandas, index kept": lambda rows: pd.DataFrame(rows).set_index("id", drop=False),
    "pandas, filtered": lambda rows: pd.DataFrame(rows, index=[7, 3]),
    "pandas, nullable": lambda rows: pd.DataFrame(rows).convert_dtypes(),
    "pandas, 32 bits": lambda rows: pd.DataFrame(rows).astype({"score": "float32"}),
    "pandas, categorical": lambda rows: pd.DataFrame(rows).astype({"id": "category"}),
    "pandas, with arrays": lambda rows: pa.Table.from_pylist(rows).to_pandas(),
    "pandas on Arrow": lambda rows: pa.Table.from_pylist(rows).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "polars": pl.DataFrame,
    "polars, lazy": pl.LazyFrame,
    "polars, typed": lambda r: pl.DataFrame(r).cast({"score": pl.Float32, "id": pl.Categorical}),
    "polars, NaN": lambda rows: pl.DataFrame(rows).with_columns(pl.col("score").fill_null(np.nan)),
    "Arrow": lambda rows: pl.DataFrame(rows).cast({"score": pl.Float32}).to_arrow(),
}


@pytest.mark.parametrize("form", FORMS)
def test_rows_are_the_same_run_as_their_file(lite, form):
    lite.ingest(write_rows("file.jsonl", *ROWS))
    lite.ingest(FORMS[form](ROWS), name="rows")
    assert scores(lite, "rows", "score") == {"007": 0.9, "b": None}
    assert lite.run("rows").digest == lite.run("file").digest


def test_cases_then_runs_then_more_scores(book):
    golden = pd.DataFrame({"question": ["Refund?", "Ship?"], "critical": [True, pd.NA]})
    golden["expectedKeywords"] = [np.array(["30 days"]), {"EU"}]
    assert book.add_cases(golden.set_axis(pd.Index([1, 2], name="id"))).added == ["1", "2"]
    assert [(c.critical, c.expected_keywords) for c in cases(book).values()] == [
        (True, ["30 days"]),
        (False, ["EU"]),
    ]
    book.ingest([{"id": 1.0, "answer": "30 days"}], [{"id": np.int64(2), "answer": "US"}], name="a")
    book.ingest(pl.DataFrame({"id": [1, 2], "judge": [0.5, 1]}), extend="a")
    assert scores(book, "a", "keyword_coverage") == {"1": 1, "2": 0}
    assert scores(book, "a", "judge") == {"1": 0.5, "2": 1}


class Grade(Enum):
    GOOD = 1


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        *((one, None) for one in (np.nan, pd.NA, pd.NaT, np.float32("nan"), Decimal("nan"))),
        (np.datetime64("NaT", "ns"), None),
        (np.float32(0.9), 0.9),
        (np.float16(0.1), 0.1),
        (np.array(0.25), 0.25),
        (np.bool_(True), 1),
        (np.uint8(3), 3),
        (Decimal("0.123456789"), 0.123456789),
        (Fraction(1, 4), 0.25),
        (Grade.GOOD, 1),
    ],
    ids=repr,
)
def test_each_kind_of_number(lite, given, wanted):
    lite.ingest([{"id": "a", "score": given}, {"id": "b", "score": 1}], name="r")
    assert scores(lite, "r", "score") == {"a": wanted, "b": 1}


def test_dates_durations_and_objects(lite):
    @dataclass
    class Passage:
        id: uuid.UUID
        text: str

    frame = pd.DataFrame({"id": ["a", "b"], "score": 1, "error": [None, TimeoutError()]})
    frame["elapsed_ms"] = pd.to_timedelta([1.5, None], unit="s")
    frame["labels.seen"] = pd.to_datetime(["2026-03-01 09:00Z", None])
    frame["labels.band"] = pd.cut([1, 2], [0, 5])
    frame["labels.day"] = pd.Series(
        [np.datetime64("2026-03-01", "ns"), date(2026, 3, 2)], dtype="O"
    )
    frame["retrieved"] = [[Passage(uuid.UUID(int=1), "Text.")], None]
    lite.ingest(frame, name="r")
    a, b = lite.run("r").results
    assert (a.scores["elapsed_ms"], a.context_document_ids) == (1500, [str(uuid.UUID(int=1))])
    seen = "2026-03-01T09:00:00+00:00"
    assert a.labels == {"seen": seen, "band": "(0, 5]", "day": "2026-03-01T00:00:00"}
    assert (b.status, b.labels) == ("error", {"band": "(0, 5]", "day": "2026-03-02"})


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"id": "a", "trial": [1, 2], "scores": [{"f1": 0.5}, {"f1": 1.0}]}),
        pd.DataFrame(
            [[0.5], [1]],
            index=pd.MultiIndex.from_product([["a"], [1, 2]], names=["id", "trial"]),
            columns=pd.MultiIndex.from_tuples([("scores", "f1")]),
        ),
    ],
)
def test_nested_columns_and_an_index_of_several_levels(lite, frame):
    lite.ingest(frame, name="r")
    assert scores(lite, "r", "f1") == {"a": [0.5, 1]}


def test_a_tools_frame_is_recognised_and_options_apply(lite):
    frame = pd.DataFrame({"user_input": "Q?", "retrieved_contexts": [["One, two"]], "judge": 0.5})
    done = lite.ingest(frame, name="r", columns={"judge": "faithfulness"}, encoding="utf-16")
    assert "read as ragas" in notes(done)
    assert list(scores(lite, "r", "faithfulness").values()) == [0.5]


GOOD = {"id": "a", "score": 1}
LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"id": "b", "score": 1, "critical": "very"}, ", critical: expected true or false"),
        ({"id": "b", "score": np.inf}, ", score: Infinity is not a finite number"),
        ({"id": "b", "answer": b"bytes"}, ", answer: cannot store the type bytes"),
        ({"id": "b", "model": object()}, ", model: cannot store the type object"),
        ({"id": "b", "latency": timedelta(1)}, ", latency: a duration"),
        ({"id": "b", "metadata": LOOP}, ", metadata: nested more than"),
        ({"id": "b", "answer": "\ud800"}, ": holds half of a surrogate pair"),
        ({"id": "b", 1: 0, "1": 0}, ": the key '1' appears twice"),
        ("b.csv", ": expected a dict, got str 'b.csv'. Pass files as arguments"),
        (None, ": expected a dict"),
    ],
)
def test_an_error_names_the_row_and_stores_nothing(lite, second, cause):
    with refused(f"rows: row 2 (index 1){cause}"):
        lite.ingest([GOOD, second], name="r")
    assert not Path("ledger.db").exists()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "there are none"),
        (pd.DataFrame(columns=["id"]), "there are none"),
        (GOOD, "got one dict"),
        (7, "expected a file, a list of dicts or a data frame, got int"),
        (pd.DataFrame([["a", 1, 0]], columns=["id", "f1", "f1"]), "two columns are named 'f1'"),
        (pd.DataFrame([GOOD], index=pd.Index(["z"], name="id")), "two columns are named 'id'"),
    ],
)
def test_what_is_no_table_is_refused(lite, rows, cause):
    with refused(cause):
        lite.add_cases(rows)


def test_a_missing_name_is_said_before_a_generator_is_used_up(lite):
    rows = iter([GOOD])
    with refused('pass name="…"'):
        lite.ingest(rows)
    assert lite.ingest(rows, name="r").runs[0].results == 1


def test_a_generator_that_fails_or_never_ends_leaves_nothing(lite, monkeypatch):
    def failing():
        yield GOOD
        raise ConnectionError

    Path("temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", "temp")
    monkeypatch.setattr(limits, "MOST_CASES", 50)
    with pytest.raises(ConnectionError):
        lite.ingest(failing(), name="r")
    with refused("over 50 rows"):
        lite.ingest(iter(GOOD.copy, None), name="r")
    gc.collect()
    assert [path.name for path in Path().rglob("*")] == ["temp"]


def test_no_frame_library_is_imported():
    program = (
        "import sys, ledger; book = ledger.Ledger();"
        "book.ingest([{'id': 1, 'score': 1}], name='r');"
        "ledger.to_rows(book.run('r')); print({'pandas', 'polars', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
