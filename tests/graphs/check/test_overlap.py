import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.check.overlap import script_of, verify

SHOPS = "Acme was founded in Paris. It has 12 shops. ~~Staff may park behind them.~~"
TOWN = "该镇人口为1.2万人，面积35平方公里。2021年5月，新车站正式开通。"


@pytest.mark.parametrize(
    ("passage", "claim", "is_supported"),
    [
        (SHOPS, "Acme, founded in Paris, has twelve shops [3].", True),
        (SHOPS, "Acme has 12 shops.", True),
        (SHOPS, "Acme has 15 shops.", False),
        (SHOPS, "Acme repairs bicycles and sells helmets.", False),
        (SHOPS, "Staff may park behind them.", False),
        (SHOPS, "它有12家商店。", True),
        (SHOPS, "它有21家商店。", False),
        (TOWN, "该镇人口为１２０００人。", True),
        (TOWN, "新车站于二〇二一年五月正式开通。", True),
        (TOWN, "该镇人口为12万人。", False),
        (TOWN, "熊猫主要以竹子为食。", False),
        (TOWN, "The town has 12,000 inhabitants.", True),
    ],
)
def test_a_claim_needs_its_figures_and_most_of_its_words(passage, claim, is_supported):
    assert verify(claim, [passage]).supported == is_supported


def test_the_reason_says_what_is_lacking():
    assert verify("Acme has 15 shops.", [SHOPS]).reason == "Not found in the passages: 15."
    assert verify("Acme sells tea.", [SHOPS]).reason == "The passages hold only 33% of its words."


def test_a_claim_may_rest_on_several_passages():
    passages = ["Acme has 12 shops.", "Acme was founded in Paris by two sisters."]
    claim = "Acme, founded by sisters in Paris, has 12 shops."
    assert verify(claim, passages).supported
    assert not any(verify(claim, [one]).supported for one in passages)


def test_words_strewn_over_a_long_passage_are_no_support():
    words = ["apples", "boats", "cats", "doors", "eggs", "forks", "goats", "hats", "ink", "jam"]
    assert not verify(" ".join(words), [" ".join(f"We like {one}." for one in words)]).supported


@pytest.mark.parametrize(("claim", "passages"), [("Tea is old.", []), ("Tea", [" "]), ("?", ["a"])])
def test_nothing_supports_nothing(claim, passages):
    assert not verify(claim, passages).supported


def test_a_latin_name_does_not_change_the_script():
    texts = ["Python 是一种编程语言", "東京タワーは高い", "Beijing (北京) is a large city", "12"]
    assert list(map(script_of, texts)) == ["CJK", "KANA", "LATIN", "LATIN"]


@given(st.text(), st.text())
def test_any_text_gets_a_reason(claim, passage):
    assert verify(claim, [passage]).reason
