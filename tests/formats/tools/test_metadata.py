"""A test's metadata is free-form: whatever it holds, the file is read."""

import random

import pytest

from tests.formats.tools import files
from tests.formats.tools.files import NAN, cases, notes, scores

KEYS = "critical", "tags", "context", "contexts", "role", "text", "id", "metadata", "expected_x"
KEYS += "content", "", " ", "=", ".", "a\0b", "难度", "k" * 300
PLAIN = None, True, 7, 10**30, 0.5, NAN, "", " ", "high", "['a", "{x}", "=", "a\0", "w" * 300


def anything(rng, depth=0):
    kind = rng.randrange(3 if depth < 3 else 1)
    if kind == 0:
        return rng.choice(PLAIN)
    if kind == 1:
        return [anything(rng, depth + 1) for _ in range(rng.randrange(3))]
    return {key: anything(rng, depth + 1) for key in rng.sample(KEYS, rng.randrange(3))}


def inspect_file(given):
    samples = (files.sample(name, more={"metadata": one}, m=1) for name, one in given.items())
    return files.inspect_json("a", *samples)


def promptfoo_file(given):
    grade = files.grade("m", 1)
    rows = (files.promptfoo_row(name, grade, test={"metadata": one}) for name, one in given.items())
    return files.promptfoo("a", *rows)


def deepeval_file(given):
    m = files.metric("m", 1)
    return files.deepeval(
        "a", *(files.deepeval_case(n, n, m, metadata=x) for n, x in given.items())
    )


WRITERS = pytest.mark.parametrize("write", [inspect_file, promptfoo_file, deepeval_file])


@WRITERS
def test_no_metadata_refuses_a_file(lite, write):
    rng, keys = random.Random(1), [key for key in KEYS if key != "id"]
    given = {f"c{n}": {key: anything(rng) for key in rng.sample(keys, 4)} for n in range(600)}
    lite.ingest(write(given))
    assert scores(lite, "a", "m") == dict.fromkeys(given, 1)


@WRITERS
def test_what_fits_is_used_and_an_odd_critical_is_said(lite, write):
    given = {"critical": "high", "tags": [["x", 1], "billing"], "id": {"row": 1}}
    done = lite.ingest(write({"c": given}))
    case = cases(lite)["c"]
    assert (case.critical, case.tags) == (False, {"billing": "true", "metadata.critical": "high"})
    assert "neither true nor false for c" in notes(done)
