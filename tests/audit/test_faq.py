"""FAQ entries, alone and against the chunks. The texts are model-written."""

import csv
import random
from pathlib import Path

import pytest

from ledger.audit.knowledge import Chunk
from ledger.audit.relatedness import Index
from tests.support import refused, write, write_rows

NUMBERS, POLARITY, UNRELATED = "numeric_mismatch", "polarity_mismatch", "no_related_document"


def conflicts(lite, question, answer, *texts, **chunk):
    with Path("faq.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("source", "question", "answer"), ("a", question, answer)])
    rows = ({"id": f"c{at}", "source": "a", "text": text} | chunk for at, text in enumerate(texts))
    audit = lite.audit("v1", faq="faq.csv", chunks=write_rows("chunks.jsonl", *rows))
    return [finding.kind for finding in audit.findings if finding.faq_line]


@pytest.mark.parametrize(
    ("ours", "theirs", "differ"),
    [
        ("within 10 days", "within 5 days", True),
        ("within 15 days", "within 1.5 days", True),
        ("within ten days", "within five days", True),
        ("within 10 days (2024.01 terms)", "within 5 days (2024.01 terms)", True),
        ("within 10 days", "within 5 days, or 10 abroad", False),
        ("within 5 days", "within five days", False),
        ("within 14 days", "within 2 weeks", False),
        ("up to $1,000", "up to 1000.00 dollars", False),
        ("within 10 days", "promptly", False),
        ("promptly", "within 5 days", False),
        ("under the 2025.06 terms", "under the 2024.01 terms", False),
        ("in app v2.3.1", "in app version 3.0", False),
        ("up to $2049.10", "up to $2019.05", True),
        ("in three instalments", "in two equal instalments", True),
        ("in 3 instalments", "in three instalments", False),
        ("in 3 instalments", "by one of our agents", False),
        ("within 10 days", "24/7, and also from Windows 11", False),
    ],
)
def test_numbers_must_share_one_value(lite, ours, theirs, differ):
    found = conflicts(
        lite,
        "How fast is a refund paid?",
        f"A refund is paid to your card {ours}.",
        f"Finance pays each refund back to the original card {theirs}.",
    )
    assert found == [NUMBERS] * differ


@pytest.mark.parametrize(
    ("ours", "theirs", "differ"),
    [
        ("Guests can export a project.", "Guests cannot export a project.", True),
        ("Guests can’t export a project.", "Guests are allowed to export a project.", True),
        ("Yes.", "Guests are not permitted to export a project.", True),
        ("No, only owners do that.", "Guests may export a project as an archive.", True),
        ("Project export is supported for guests.", "Guests may not export a project.", True),
        ("Guests can export a project.", "Guests who join late cannot export a project.", True),
        ("Guests can export a project.", "If they join guests cannot export a project.", True),
        (
            "Guests need approval to export.",
            "Guests do not need approval to export projects.",
            True,
        ),
        ("Guests cannot export a project.", "Guests can not export a project.", False),
        ("Guests cannot export a project.", "Project export is not available to guests.", False),
        (
            "Guests can export a project.",
            "Guests can export a project, but cannot share it.",
            False,
        ),
        ("Guests can view but cannot export a project.", "Guests cannot export a project.", False),
        ("Guests can export a project.", "If guests cannot export a project, ask support.", False),
        ("Guests can export a project.", "Guests export a project. Fees cannot be waived.", False),
        ("Guests can export a project.", "Guests are **not** allowed to export a project.", True),
        ("Guests can export a project.", "Guests are not\nallowed  to export a project.", True),
        ("Guests cannot export a project.", "Guests are _not_ able to export a project.", False),
        ("Guests can export a project.", "Guests are not, for now, able to export projects.", True),
        ("Guests can export a project.", "Guests shall not export a project to a file.", True),
        ("Guests can export a project.", "If you are a guest you cannot export a project.", True),
        ("No, guests cannot.", "Only owners can export a project, not guests.", False),
    ],
)
def test_an_affirmation_must_not_meet_a_denial(lite, ours, theirs, differ):
    assert conflicts(lite, "Can guests export a project?", ours, theirs) == [POLARITY] * differ


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("可以修改发票抬头。", "发票开具后不可以修改抬头。", [POLARITY]),
        ("不支持修改发票抬头。", "发票开具后支持修改抬头。", [POLARITY]),
        ("可以修改发票抬头。", "发票开具后不再支持修改抬头。", [POLARITY]),
        ("不支持修改发票抬头。", "发票开具后暂未支持修改抬头。", []),
        ("不可以修改发票抬头。", "发票开具后不能修改抬头。", []),
        ("可以修改发票抬头。", "发票抬头可以修改，税号不能修改。", []),
        ("发票抬头在 ７ 天内修改。", "发票开具后七天内修改抬头。", []),
        ("发票抬头在 7 天内修改。", "发票开具后三十天内修改抬头。", [NUMBERS]),
        ("发票抬头在订单页修改。", "考勤异常由直属负责人确认。", [UNRELATED]),
    ],
)
def test_chinese(lite, ours, theirs, expected):
    assert conflicts(lite, "发票抬头怎么修改？", ours, theirs) == expected


@pytest.mark.parametrize(
    ("answer", "text", "table", "related"),
    [
        ("Violet.", "amber", False, True),  # Two keywords need one hit,
        ("Violet, jade.", "amber", False, False),  # three to five need two,
        ("Violet, jade, teal, ruby.", "amber ruby", False, True),
        ("Violet, jade, teal, ruby, pearl.", "amber ruby", False, False),  # and more need three.
        ("Violet, jade, teal, ruby, pearl.", "Amber, RUBIES and pearls", False, True),
        ("Violet, jade, teal, ruby, pearl.", "amber", True, True),
        ("HR, QA, jade, teal, ruby.", "hr", True, False),
        ("HR, QA, jade, teal, ruby.", "hr qa", True, True),
        ("Violet.", "what is the chamber", False, False),
    ],
)
def test_relatedness_goes_by_the_count_of_keywords(lite, answer, text, table, related):
    found = conflicts(lite, "What is the amber?", answer, text, table=table)
    assert found == [UNRELATED] * (not related)


@pytest.mark.parametrize(
    ("ours", "theirs", "differ"),
    [
        ("Yes.", "Gift cards do not expire, and they work in every shop.", True),
        ("No.", "Gift cards expire at the end of the year.", True),
        ("Gift cards never expire.", "Gift cards expire at the end of the year.", True),
        ("Gift cards expire each year.", "Unlike vouchers, gift cards don't expire.", True),
        ("No.", "Gift cards do not expire, and they work in every shop.", False),
        ("No.", "No gift card expires at the end of the year.", False),
        ("No.", "How gift cards expire\nThey are good for life.", False),
        ("Yes.", "Gift cards do not expire while the account is open.", False),
        ("Yes.", "Gift cards expire each year. Gift cards do not expire early.", False),
        ("Yes.", "Business gift cards do not expire at all.", False),
        ("Yes.", "Gift cards expire each year, and are not reissued.", False),
    ],
)
def test_a_statement_must_not_meet_its_negation(lite, ours, theirs, differ):
    assert conflicts(lite, "Do gift cards expire?", ours, theirs) == [POLARITY] * differ


def test_only_a_chunk_of_the_same_source_or_of_none_is_related(lite):
    same = "Where is the invoice?", "Invoices are under Billing.", "Find invoices under Billing."
    assert conflicts(lite, *same, source="b") == [UNRELATED]
    assert conflicts(lite, *same, source="A_data") == conflicts(lite, *same, source=None) == []
    assert conflicts(lite, *same, source="a.") == []


def test_a_stale_copy_is_found_beside_one_that_agrees_but_a_passing_mention_is_not(lite):
    entry = "How fast is a refund paid?", "Finance pays a refund to the original card in 5 days."
    current = "A refund is paid fast: finance pays it to the original card in 5 days."
    assert conflicts(lite, *entry, current, current.replace("5", "9")[3:-1]) == [NUMBERS]
    assert conflicts(lite, *entry, current, "Finance reviews any card refund over 500 euros.") == []


def test_the_index_agrees_with_a_plain_scan():
    draw, words = random.Random(6), [f"w{a}{b}x" for a in "abcde" for b in "abcdef"]
    chunks = [
        Chunk(str(at), " ".join(draw.sample(words, 6)), source=draw.choice("ab"), table=at % 7 == 0)
        for at in range(200)
    ]
    index = Index(chunks, words)
    for size in [*range(1, 13)] * 5:
        keywords = draw.sample(words, size)
        needed = 1 if size <= 2 else 2 if size <= 5 else 3
        hits = [(c, len({*c.text.split()} & {*keywords})) for c in chunks if c.source == "a"]
        related = [(c, n) for c, n in hits if n >= (1 if c.table else needed)]
        assert index.related(keywords, "a") == sorted(related, key=lambda pair: -pair[1])[:5]


@pytest.mark.parametrize(
    "header", ["source,question,answer", "分类,问题,答案", "Source,QUESTION,Answer"]
)
def test_faults_of_the_entries_are_told_by_line(lite, header):
    faq = write(
        "faq.csv",
        f"""
        {header}
        hr,When is payday?,"On the last
        working day."

        HR,when is PAYDAY,At the month's end.
        hr,,Ask your manager.
        hr,Who signs my leave?,
        legal,Where is my contract?,In the portal.
        ,Where is the canteen?,Downstairs.
        """,
    )
    audit = lite.audit("v1", faq=faq, sources=["hr", "it"])
    assert [(finding.faq_line, finding.kind) for finding in audit.findings] == [
        (2, "duplicate_question"),
        (5, "duplicate_question"),
        (6, "empty_question"),
        (7, "empty_answer"),
        (8, "invalid_source"),
        (9, "invalid_source"),
    ]
    assert audit.notes == ["the FAQ was not held against any document: give --chunks or --docs"]


def test_a_file_without_answers_is_refused(lite):
    with refused("no column is 'answer'"):
        lite.audit("v1", faq=write("faq.csv", "question,reply\nWhen?,Now.\n"))


def test_a_source_column_by_another_name_gets_a_hint(lite):
    faq = write("faq.csv", "team,question,answer\nhr,When?,Now.\n")
    assert "--column THEIRS=source" in lite.audit("v1", faq=faq, sources=["hr"]).notes[-1]
    assert lite.audit("v2", faq=faq, sources=["hr"], columns={"team": "source"}).passed
