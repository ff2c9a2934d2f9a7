import random

import pytest

from graphs.sources.budget import TokenBudget, fitting, tokens_in, tokens_of
from graphs.sources.passages import distinct, interleave, spread
from graphs.sources.summary import split
from tests.graphs.research.desk import passage


def some_passages(chance, title="Book"):
    return [
        passage(title, f"{n} " + "word " * chance.randint(1, 200), section=f"Part {n // 7}")
        for n in range(chance.randint(1, 120))
    ]


@pytest.mark.parametrize("seed", range(10))
def test_parts_hold_everything_once_and_fit(seed):
    chance = random.Random(seed)
    passages, tokens = some_passages(chance), chance.randint(300, 5000)

    parts = split(passages, tokens)

    assert [one for part in parts for one in part] == passages
    assert all(0 < tokens_in(part) <= tokens for part in parts)
    assert 0 < tokens_in(spread(passages, TokenBudget(tokens, 9))) <= tokens


@pytest.mark.parametrize("seed", range(10))
def test_lists_take_turns_by_size(seed):
    chance = random.Random(seed)
    lists = [some_passages(chance, title) for title in "AB"]

    taken = fitting(interleave([*lists, lists[0][:1]]), TokenBudget(2000, 900))

    for own in lists:
        share = tokens_in(one for one in taken if one in own)
        assert share >= min(tokens_in(own), 1000) - 2 * max(map(tokens_of, lists[0] + lists[1]))
    assert len(taken) == len(distinct(taken))


def test_an_edit_replaces_copies_and_snippets_but_not_other_text():
    page = passage("Oslo", "Oslo is the capital. It has 717,710 inhabitants.")
    edit = {**page, "text": "Oslo is small.", "edited_by": "Ann", "original": page["text"]}
    tracked = {**page, "url": page["url"] + "?utm_source=x"}
    snippet = passage("Oslo", "It has 717,710 inhabitants…", "snippet")
    others = [passage("Oslo", "It lies on a fjord."), passage("Norway", page["text"])]

    assert distinct([page, snippet, edit, tracked, *others]) == [edit, *others]


def test_the_same_words_in_two_sections_are_two_passages():
    both = [passage("Plans", "Not included.", section=name) for name in ("Basic", "Team")]

    assert distinct(both) == both
