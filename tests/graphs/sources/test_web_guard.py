import random

import pytest

from graphs.sources.web_guard import has_only_words_of


@pytest.mark.parametrize(
    ("query", "typed", "is_allowed"),
    [
        ("Oslo population", "What is the POPULATION of oslo?", True),
        ("the populations of Oslo", "Oslo population", True),
        ("Oslo zanzibar population", "What is the population of Oslo?", False),
        ("C++ modules", "Does C++ have modules?", True),
        ("oslo-zanzibar", "Oslo", False),
        ("zan zi bar", "Is Zanzibar far?", False),
        ("Oslo 41", "Oslo 410", False),
        ("Oslo 🦩", "Oslo", False),
        ("Oslo\U000e0041\U000e0042", "Oslo", False),
        ("“Tromsø”", "tromsø", True),
        ("東京 人口", "東京の人口は？", True),
        ("東京 秘密", "東京の人口は？", False),
        ("anything", "", False),
    ],
)
def test_a_query_may_have_only_known_words(query, typed, is_allowed):
    assert has_only_words_of(query, typed) == is_allowed


def test_no_untyped_word_gets_through_however_it_is_joined():
    dice, typed = random.Random(1), "is the new proxy safe, and c++ too?"
    parts = [*typed.split(), "zanzibar", " ", " ", " ", "-", "+", '"', ".", "/", "\n", "\u200b"]
    for _ in range(500):
        query = "".join(dice.choices(parts, k=dice.randrange(12)))
        assert not ("zanzibar" in query and has_only_words_of(query, typed))
