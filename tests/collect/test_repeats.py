"""Further trials from `collect`, and asking until the verdict is settled."""

import os
import signal
import subprocess
import threading
from collections import Counter
from pathlib import Path

import pytest

from tests.collect.server import serving
from tests.support import command, refused, write, write_rows

CASES = [f"q{n}" for n in range(40)]


class System:
    """Scores 1, unless a case's script says otherwise for that time of asking."""

    def __init__(self, **scripts):
        self.scripts, self.asked = scripts, Counter()

    def __call__(self, question):
        script, time = self.scripts.get(question, "1"), self.asked[question]
        self.asked[question] += 1
        step = script[min(time, len(script) - 1)]
        if step == "x":
            raise RuntimeError("down")
        return {"answer": "a", "score": int(step)}


@pytest.fixture
def noisy(lite):
    """A promoted baseline of five trials, in which a few cases are flaky. q0 is critical."""
    lite.add_cases({"id": q, "question": q, "critical": q == "q0"} for q in CASES)
    lite.ingest(write("policy.toml", 'extends = ["noisy"]'))
    lite.collect("main", call=System(q38="10111", q39="11101"), trials=5, concurrency=1)
    lite.promote("main")
    return lite


def counts(book, run):
    return Counter(result.case_id for result in book.run(run).results)


def leftovers():
    return list(Path().glob(".ledger-collect-*"))


def test_repeat_asks_every_case_again(suite):
    book = suite("a", "b")
    book.collect("main", repeat=True, call=lambda _: "a fee")
    book.promote("main")
    done = book.collect("main", repeat=True, call=lambda _: "nothing", trials=2)
    assert (done.answered, done.run.results, done.run.revision, done.is_baseline) == (4, 6, 2, True)
    assert [r.scores["keyword_coverage"] for r in book.run("main").results] == [1, 0, 0] * 2
    assert [run.revision for run in book.runs() if run.is_baseline] == [2]
    assert leftovers() == []


@pytest.mark.parametrize(
    "only",
    [
        lambda: write("r.csv", "caseId,trials,why\na,2,fell\nb,,\nc,0,\n"),
        lambda: write("r.csv", "Retest\n\nID;Trials\na;2\n\nb;1\n"),
        lambda: write_rows("r.jsonl", {"caseId": "a", "trials": 2, "x": [1]}, {"caseId": "b"}),
        lambda: [{"caseId": "a", "trials": 2}, {"caseId": "b", "trials": 1}],
    ],
)
def test_only_asks_the_cases_of_a_file(suite, only):
    book = suite("a", "b", "c")
    book.collect("pr", call=lambda _: "a fee")
    book.collect("pr", repeat=True, call=lambda _: "a fee", only=only())
    assert counts(book, "pr") == {"a": 3, "b": 2, "c": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("caseId,trials\nalpah,1\n", "line 2: the run has no release case 'alpah'"),
        ("caseId,trials\nalpha,1\nalpha,2\n", "listed twice"),
        ("caseId,trials\nalpha,1.5\n", "expected a whole number"),
        ("caseId,trials\n", "wants no trial"),
        ("", "wants no trial"),
    ],
)
def test_a_bad_file_of_cases_costs_no_question(suite, text, message):
    book, system = suite("alpha"), System()
    book.collect("pr", call=lambda _: "a fee")
    with refused(message):
        book.collect("pr", repeat=True, call=system, only=write("r.csv", text))
    assert not system.asked


def test_a_conversation_is_asked_whole(lite):
    turns = [{"id": f"c/{n}", "question": f"t{n}", "tags": {"turn_number": n}} for n in (1, 2, 3)]
    lite.add_cases([*turns, {"id": "alone", "question": "alone"}])
    lite.collect("pr", call=System())
    system = System()
    lite.collect("pr", repeat=True, call=system, only=[{"caseId": "c/2", "trials": 2}])
    assert system.asked == {"t1": 2, "t2": 2, "t3": 2}
    assert counts(lite, "pr") == {"c/1": 3, "c/2": 3, "c/3": 3, "alone": 1}


def test_cases_that_changed_since_the_run_are_not_asked(suite):
    book, system = suite("a", "b", "c"), System()
    book.collect("main", call=System())
    book.add_cases([{"id": "b", "question": "reworded"}, {"id": "d", "question": "d"}])
    book.retire_cases("c")
    book.collect("main", repeat=True, call=system)
    assert system.asked == {"a": 1}


def test_another_system_is_refused_before_it_is_asked(suite):
    book, system = suite("a"), System()
    book.collect("main", call=System(), facts={"commit": "abc"})
    with refused("def here, but abc"):
        book.collect("main", repeat=True, call=system, facts={"commit": "def"})
    assert not system.asked


def test_replies_that_lack_the_runs_score_are_kept_for_another_column(suite):
    book, asked = suite("a"), []
    book.collect("main", call=System())

    def renamed(question):
        asked.append(question)
        return {"answer": "a", "mark": 1}

    with refused("has no mark", "no further trial was stored; 1 answer saved"):
        book.collect("main", repeat=True, call=renamed)
    with refused("--column THEIRS=score"):
        book.collect("main", repeat=True, call=renamed, columns={"mark": "-"})
    book.collect("main", repeat=True, call=renamed, columns={"mark": "score"})
    assert (asked, counts(book, "main")) == (["a"], {"a": 2})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "a", "repeat": "b"}, "pass repeat=True"),
        ({"name": "a", "only": "r.csv"}, "Name the run with --repeat"),
        ({"name": "mian", "repeat": True, "only": "r.csv"}, "no run is named 'mian'"),
        ({"name": "a", "baseline": "main"}, "--baseline: it needs --until-decided"),
        ({"name": "a", "budget": 50}, "--budget: it needs --until-decided"),
        ({"name": "a", "until_decided": True, "smoke": 1}, "stores nothing to gate"),
        ({"name": "a", "until_decided": True, "budget": 1}, "first round alone is 2 questions"),
        ({"name": "a", "until_decided": True, "baseline": "mian"}, "no run is named 'mian'"),
        ({"name": "a", "until_decided": True, "policy": "nosy"}, "nosy"),
        ({"name": "a", "until_decided": True, "thresholds": {"x": 1}}, "no such gate"),
    ],
)
def test_a_slip_in_the_options_costs_no_question(suite, options, message):
    book, system = suite("a", "b"), System()
    with refused(message):
        book.collect(call=system, **options)
    assert (system.asked, book.runs(), leftovers()) == ({}, [], [])


def test_a_flake_is_cleared_by_asking_that_case_alone(noisy):
    system = System(q0="01")
    decision = noisy.collect("pr", call=system, until_decided=True)
    assert decision.passed
    assert system.asked["q0"] > 1
    assert system.asked == counts(noisy, "pr")
    assert decision.asked == system.asked.total() == sum(done.answered for done in decision.rounds)
    assert decision.budget == 400
    assert noisy.promote("pr").decision_id == decision.decision_id
    assert leftovers() == []


def test_a_break_is_a_settled_block(noisy):
    decision = noisy.collect("pr", call=System(q0="0"), until_decided=True)
    assert (decision.decision, decision.undecided, decision.retest) == ("BLOCK", False, [])
    assert all(replay.outcome == "identical" for replay in noisy.replay())


def test_failures_in_a_later_round_are_stored(noisy):
    decision = noisy.collect(
        "pr", call=System(**dict.fromkeys(CASES, "1x") | {"q0": "0x"}), until_decided=True
    )
    assert (decision.passed, decision.undecided) == (False, False)
    assert decision.rounds[1].failures


def test_it_stops_within_the_budget_and_can_go_on(noisy):
    system = System(q0="01")
    decision = noisy.collect("pr", call=system, until_decided=True, budget=41)
    assert (decision.undecided, decision.asked, system.asked.total()) == (True, 40, 40)
    assert "ledger collect --repeat pr --until-decided" in decision.warnings[0]
    later = noisy.collect("pr", repeat=True, call=system, until_decided=True)
    assert (later.passed, later.asked) == (True, system.asked.total() - 40)
    assert noisy.collect("pr", repeat=True, call=system, until_decided=True).asked == 0


def test_a_decisions_retest_can_be_passed_as_it_is(noisy):
    noisy.collect("pr", call=System(q0="0"))
    wanted, system = noisy.gate("pr").retest, System()
    noisy.collect("pr", repeat=True, call=system, only=wanted)
    assert system.asked == {one.case_id: one.trials for one in wanted}


def test_with_no_verdict_nothing_is_stored_and_the_answers_are_kept(suite):
    book, system = suite("a", "b"), System()
    with refused("without --until-decided", "no run was stored; 2 answers saved"):
        book.collect("main", call=system, until_decided=True)
    assert book.runs() == []
    book.collect("main", call=system)
    assert system.asked == {"a": 1, "b": 1}


APP = """
    def answer(question):
        return {"answer": "a", "score": int(question != "q0")}
"""


def test_the_command_reports_and_exits_as_gate_does(noisy, cli):
    line = "collect", "--call", write("app.py", APP) + ":answer"
    done = cli(*line, "--name", "pr", "--until-decided", "--budget", 40, "--retest", "r.csv")
    assert done.code == 2
    assert "undecided" in done.out.lower()
    assert "The budget ran out" in done.out
    assert "pr: 40 of 40 answered" in done.err
    assert "earlier trials" in cli(*line, "--repeat", "pr", "--only", "r.csv").out
    done = cli(
        *line, "--repeat", "pr", "--until-decided", "-o", "j.xml", "-o", "-", "--format", "json"
    )
    assert (done.code, done.json["undecided"], done.json["budget"]) == (2, False, 400)
    assert "<failure" in Path("j.xml").read_text(encoding="utf-8")
    assert "takes no --name" in cli(*line, "--name", "x", "--repeat", "pr").err
    for slip in (["--retest", "r.csv"], ["-o", "d.html"]):
        assert "--until-decided" in cli(*line, "--name", "x", *slip).err


def test_a_cycle_asks_until_decided(noisy):
    write("app.py", APP)
    steps = """
        [[step]]
        do = "collect"
        name = "nightly"
        call = "app.py:answer"
        until_decided = true
        baseline = "main"
        budget = 40
        [[step]]
        do = "collect"
        repeat = "nightly"
        call = "app.py:answer"
    """
    first, second = noisy.cycle(write("cycle.toml", steps)).steps
    assert (first.status, first.result.undecided) == ("blocked", True)
    assert second.summary == "nightly@2: 40 of 40 answered"


@pytest.mark.skipif(os.name == "nt", reason="no SIGINT to send")
def test_after_ctrl_c_the_same_command_goes_on_with_the_same_run(noisy):
    reached, released, system = threading.Event(), threading.Event(), System(q0="01")

    def reply(exchange):
        question = exchange.request["question"]
        if (question, system.asked["q0"]) == ("q0", 2) and not released.is_set():
            reached.set()
            released.wait(60)
        else:
            exchange.json(system(question))

    with serving(reply) as server:
        line = "collect", "--name", "pr", "--url", server.url, "--until-decided", "--concurrency", 1
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(command(*line), stdout=subprocess.PIPE, text=True)
        signal.signal(signal.SIGINT, inherited)
        try:
            assert reached.wait(60)
            process.send_signal(signal.SIGINT)
            out, _ = process.communicate(timeout=30)
        finally:
            process.kill()
            released.set()
        assert process.returncode == 2
        assert "Asking stopped early: interrupted" in out
        decision = noisy.collect("pr", url=server.url, until_decided=True)
    assert decision.passed
    assert decision.rounds[0].resumed
    assert counts(noisy, "pr") == system.asked
    assert (decision.asked, leftovers()) == (system.asked.total(), [])
