"""Cases change and baselines move; old decisions stand."""

from tests.support import contents, refused, write, write_gate, write_scores


def test_marking_a_case_critical_needs_no_new_run_and_is_disclosed(book):
    book.ingest(
        write("main.csv", "id,question,score\na,Why?,1\nb,,0\nc,,0\n"),
        write_scores("pr", a=0.9, b=1, c=0),
    )
    assert book.gate("pr", baseline="main").passed
    change = book.add_cases(write("cases.csv", "id,critical,question\na,yes,\nb,,Now known\n"))
    assert (change.version, change.revised, book.cases().cases[0].question) == (
        2,
        ["a", "b"],
        "Why?",
    )
    book.retire_cases("c", reason="obsolete")
    decision = book.gate("pr", baseline="main")
    assert decision.blocking_gate_ids == ["critical-cases-hold:score"]
    assert (decision.changes, decision.case_count) == (
        {"markedCritical": ["a"], "retired": ["c"]},
        2,
    )
    assert [(one.decision, one.outcome) for one in book.replay()] == [
        ("PASS", "identical"),
        ("BLOCK", "identical"),
    ]
    assert book.history("c").retired


def test_a_reworded_case_needs_a_new_candidate_and_is_unpaired(book):
    book.ingest(
        write("main.csv", "id,question,score\na,Why?,1\nb,,1\n"), write_scores("pr", a=1, b=1)
    )
    book.add_cases(write("cases.csv", "id,question\na,How?\n"))
    with refused("predates 1 reworded case: a"):
        book.gate("pr", baseline="main")
    book.ingest(write_scores("pr", a=0, b=1))
    decision = book.gate("pr", baseline="main")
    assert (decision.decision, decision.unpaired_case_ids, decision.changes) == (
        "PASS",
        ["a"],
        {"reworded": ["a"]},
    )


def test_a_listing_can_be_added_again_and_overwrite_resets_fields(lite, cli):
    text = "id,question,critical,allowedDocumentIds,expectedRoute,team\na,Why?,yes,[],faq,web\n"
    lite.add_cases(write("cases.csv", text))
    for form in ("json", "csv"):
        cli("cases", "list", "-o", f"listed.{form}")
        assert lite.add_cases(f"listed.{form}", overwrite=True).version == 1
    lite.add_cases(write("bare.csv", "id\na\n"), overwrite=True)
    assert (
        lite.cases().cases[0].allowed_document_ids,
        lite.cases(version=1).cases[0].critical,
    ) == (None, True)


def test_a_family_has_one_role_and_a_shared_question_is_warned_of(book, db):
    book.add_cases(write("one.csv", "id,familyId,question\na,f,How do I reset it?\nb,f,Other\n"))
    before = contents(db)
    with refused("family 'f' would be in two roles"):
        book.add_cases(write("two.csv", "id,familyId,role\nc,f,holdout\n"))
    assert contents(db) == before
    change = book.add_cases(write("two.csv", "id,role,question\nc,holdout,how do i  RESET it\n"))
    assert (
        change.warnings
        == book.cases().warnings
        == ["The same question is in two roles: a (replay), c (holdout)."]
    )


def test_the_previous_run_is_never_a_baseline(lite):
    lite.ingest(write_scores("one", a=1), write_scores("two", a=1))
    with refused("--baseline"):
        lite.gate("two")
    with refused("its own baseline"):
        lite.gate("two", baseline="two@1")
    lite.promote("two")
    with refused("--baseline"):
        lite.gate("two")
    assert lite.gate("one").baseline == "two"


def test_a_promotion_needs_todays_pass_or_a_waiver(book):
    book.ingest(
        write_scores("main", a=1, b=0),
        write_scores("pr", a=0.9, b=1),
        write_scores("bad", a=0, b=0),
    )
    assert not book.promote("main").waiver
    with refused("has no pass", "--reason"):
        book.promote("pr")
    assert book.gate("bad", policy=write_gate(kind='"limit"', min=0)).passed
    assert book.gate("bad", thresholds={"mean-holds": -1}).passed
    with refused("blocks it on mean-holds:score"):
        book.promote("bad")
    assert book.gate("pr").passed
    book.add_cases(write("cases.csv", "id,critical\nb,yes\n"))
    with refused("has no pass"):
        book.promote("pr")
    passed = book.gate("pr").decision_id
    assert book.promote("pr").decision_id == passed
    with refused("blank"):
        book.promote("main", reason=" ")
    book.promote("main", reason="rolled back after an outage")
    assert [(one.run, one.waiver) for one in book.promotions()] == [
        ("main", False),
        ("pr", False),
        ("main", True),
    ]
    assert (book.journal()[-1].actor, book.journal()[-1].note) == (
        "tester",
        "rolled back after an outage",
    )
    assert book.gate("bad").baseline == "main"


def test_a_decision_discloses_holdout_use_former_roles_and_earlier_verdicts(book):
    book.ingest(write_scores("main", a=1, h=1), write_scores("pr", a=0, h=1))
    book.add_cases(write("cases.csv", "id,role\nh,holdout\n"))
    first = book.gate("pr", baseline="main")
    second = book.gate("pr", baseline="main", thresholds={"mean-holds": -1})
    said = "\n".join(second.disclosures)
    for phrase in (
        "mean-holds.min=-1 (was 0)",
        "judged 2 times",
        "h (replay)",
        "BLOCK under another policy",
        first.decision_id,
    ):
        assert phrase in said
    assert book.decision(first.decision_id).disclosures == first.disclosures
