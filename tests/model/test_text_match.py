import random

import pytest

from ledger.model.text_match import covers, normalize


def holds(text, phrase):
    return covers(normalize(text), normalize(phrase))


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("请提供HS编码。", "HS 编码"),
        ("请提供ｈｓ　编码", "HS编码"),
        ("Send an E-Mail!", "email"),
        ("STRASSE 5", "Straße"),
        ("cafe\u0301", "café"),
        ("up to 1.5GB.", "1.5 GB"),
        ("１．５ ＧＢ", "1.5 GB"),
        ("It takes 5 days.", "5 days"),
        ("Step 1. 5 days pass", "5 days"),
        ("in 3-5 days", "5 days"),
        ("需要3天-5天", "5天"),
        ("①5天内", "5天"),
        ("costs 1,200 euros", "1200 euros"),
        ("a share of .5", "0.5"),
        ("5 % off", "5%"),
        ("form R-17", "R17"),
        ("15 days, or 5 days if urgent", "5 days"),
        ("二十、五天内退款", "五天"),
        ("周一三点开会", "三点"),
        ("20 m²", "20 m2"),
        ("written in C++.", "c++"),
        ("退款时限-7天", "7天"),
        ("It costs $5.00.", "$5"),
    ],
)
def test_spelling_does_not_matter(text, phrase):
    assert holds(text, phrase)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("15 GB", "1.5 GB"),
        ("1.5 GB", "15 GB"),
        ("15 days", "5 days"),
        ("1.5 days", "5 days"),
        ("version 25", "version 2"),
        ("version 2.5", "version 2"),
        ("1,200 euros", "200 euros"),
        ("3-5 days", "35 days"),
        ("it is -5 degrees", "5 degrees"),
        ("第3天为-5度", "5度"),
        ("it is 5 degrees", "-5 degrees"),
        ("it is –5 degrees", "5 degrees"),
        ("5.05 euros", "5 euros"),
        ("5 seats", "5%"),
        ("10² cells", "102"),
        ("十五天内", "五天"),
        ("满二十五", "满二十"),
        ("written in C", "C++"),
        ("कल", "काल"),
    ],
)
def test_meaning_does(text, phrase):
    assert not holds(text, phrase)


def test_a_number_is_held_only_by_itself():
    draw = random.Random(4)
    numbers = [f"{draw.randrange(120)}{draw.choice(['', '.5', '.25'])}" for _ in range(60)]
    for one in numbers:
        for other in numbers:
            assert holds(f"wait {one} days", f"{other} days") == (one == other)
