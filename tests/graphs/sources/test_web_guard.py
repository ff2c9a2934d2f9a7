import random

import pytest

from graphs.sources.web_guard import only_typed


@pytest.mark.parametrize(
    ("query", "typed", "allowed"),
    [
        ("Oslo zanzibar population", "What is the POPULATION of oslo?", "Oslo population"),
        ("C++ modules zanzibar", "Does C++ have modules?", "C++ modules"),
        ("oslo-zanzibar oslo/zanzibar", "Oslo", ""),
        ("zan zi bar", "Is Zanzibar far?", ""),
        ("Oslo 🦩 ...", "Oslo", "Oslo"),
        ("東京 人口 秘密", "東京の人口は？", "東京 人口"),
        ("anything", "", ""),
    ],
)
def test_a_query_keeps_only_the_words_that_were_typed(query, typed, allowed):
    assert only_typed(query, typed) == allowed


def test_no_untyped_word_gets_through_however_it_is_joined():
    dice, typed = random.Random(1), "is the new proxy safe, and c++ too?"
    parts = [*typed.split(), "zanzibar", " ", " ", " ", "-", "+", '"', ".", "/", "\n", "\u200b"]
    for _ in range(500):
        query = "".join(dice.choices(parts, k=dice.randrange(12)))
        assert "zanzibar" not in only_typed(query, typed)
        assert set(only_typed(query, typed).split()) <= set(query.split())
