import json
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from ledger import LedgerError
from ledger.formats.detect import read_cases, read_content
from ledger.formats.parsing.source import Source
from tests.docs.pages import follow
from tests.formats.tools import files
from tests.support import refused, write, write_json, write_scores

ABOUT = {"metadata": {"critical": True, "tags": ["a"], "contexts": ["x", {"id": "d"}]}}
SAMPLES = {
    "promptfoo": lambda: files.promptfoo(
        "a",
        files.promptfoo_row("c", test=ABOUT, variables={"question": "q", "k": 1}),
        files.promptfoo_row("c", files.grade("m", 0, "No output"), testIdx=1),
        files.promptfoo_row("c", promptIdx=1),
        config={"tests": [{"description": "c", "vars": {"k": ["1"]}} | ABOUT]},
        runtimeOptions={"repeat": 1},
    ),
    "inspect": lambda: files.inspect_json(
        "a", files.sample(1, 1, ABOUT | {"total_time": 1}, m="C", n={"k": 0.5}), sample_ids=[1]
    ),
    "inspect zip": lambda: files.inspect_eval("a", files.sample("c", m=1)),
    "deepeval": lambda: files.deepeval(
        "a", *[files.deepeval_case("c", "q", files.metric("m", 1), order=0, **ABOUT)] * 2
    ),
    "core-chain": lambda: files.report("a", files.report_row("c"), created_at="2025-03-01"),
    "ragas": lambda: write("a.csv", "user_input,retrieved_contexts,m\nq,\"['a' 'b']\",0.5\nr,[],"),
    "ragas json": lambda: write_json(
        "a.json", [{"user_input": "q", "retrieved_contexts": ["a"], "m": 1} | ABOUT]
    ),
    "junit": lambda: files.junit(
        "a", '<testcase name="a" time="0.1"><failure message="no"/></testcase>', suite='tests="1"'
    ),
    "trec": lambda: write("a.run", "1 Q0 a 1 2.5 x\n1 Q0 b 2 1 x\n"),
    "qrels": lambda: write("a.qrels", "1 0 a 1\n1 0 b 0\n"),
}
ODD = [None, True, -1, 0.5, 10**30, 1e200, float("nan"), "", " ", "x\0", "é" * 600, [], [[]], {}]
ODD += [[None], [{}], ["x"], {"": None}, {"id": {}}, {"a": {"b": []}}]


def test_the_docs_page_can_be_followed():
    assert follow("docs/tools.md") >= 15


@pytest.mark.parametrize("kind", [kind for kind in SAMPLES if kind != "qrels"])
def test_a_file_is_recognised_by_its_content(kind):
    path = Path(SAMPLES[kind]()).rename("download")
    assert kind.split()[0] in read_content(Source(path))[0].facts["format"].lower()


@pytest.mark.parametrize(
    "text",
    [
        "id,question,answer,contexts,score\na,q,x,none,1",
        "id,kind,score\na,user_input,1\nb,retrieved_contexts,0",
        "id,user_input,response,status,faithfulness\na,q,x,ok,1",
        "id\tx\ty\tscore\n1\t0\t7\t1",
        "id,retrieved_contexts,judgeVersion,score\na,x,v1,1",
        "id,metric,score\na,recall,1",
        '{"id": "a", "success": true, "eval": {"task": "x"}, "testCases": 3, "version": 2}',
    ],
)
def test_a_teams_own_file_is_never_taken_for_a_tools(text):
    assert read_content(Source(write("own", text)))[0].facts == {}


def test_from_overrides_the_content(lite):
    file = write("a.csv", "question,response,m\nq,a,1")
    assert "read as ragas" not in lite.ingest(file).runs[0].notes
    assert "read as ragas" in lite.ingest(file, format="Ragas").runs[0].notes
    with refused("the formats are", "promptfoo"):
        lite.ingest(file, format="mlflow")


def test_a_plain_ingest_imports_no_tools_reader():
    code = "import sys, ledger; ledger.Ledger().ingest(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", code, write_scores("a", c=1)], text=True
    )
    assert "formats.run_file" in loaded
    assert not [name for name in ("tool_run", "defusedxml", "inspect_log") if name in loaded]


def _slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from _slots(value[key])


def _mutated(content, is_json, rng):
    if is_json and rng.random() < 0.9:
        document = json.loads(content)
        holder, key = rng.choice(list(_slots(document)))
        if rng.random() < 0.15:
            del holder[key]
        else:
            holder[key] = rng.choice(ODD)
        return json.dumps(document).encode()
    at = rng.randrange(len(content))
    if rng.random() < 0.1:
        return content[:at]
    new = rng.choice([rng.randbytes(1), b"\0", b"\n", b" ", b'"', b",", b"9" * 30, b"e999999"])
    return content[:at] + new + content[at + rng.randrange(3) :]


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_damaged_file_is_read_or_refused(lite, kind):
    path, rng, read = Path(SAMPLES[kind]()), random.Random(kind), 0
    content = path.read_bytes()
    for _ in range(200):
        path.write_bytes(_mutated(content, path.suffix == ".json", rng))
        with suppress(LedgerError):
            (read_cases if kind == "qrels" else read_content)(Source(path))
            read += 1
            if read % 10 == 0:
                lite.ingest(path, partial=True, dry_run=True)
    assert 0 < read < 200
