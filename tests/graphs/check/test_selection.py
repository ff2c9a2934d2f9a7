"""Which passages the judge is shown, when they do not all fit."""

from graphs.check.inputs import CheckInput
from graphs.check.selection import Selector
from tests.graphs.research.desk import passage


def test_among_many_passages_the_judge_sees_those_cited_and_the_best_matches():
    passages = [passage(f"P{n}", f"Filler about nothing, part {n}. " * 40) for n in range(200)]
    passages[150] = passage("Zoo", "The okapi is fed at noon.")
    inputs = CheckInput("It rains [20]. The okapi eats at noon.", passages)
    chosen = Selector(inputs, 128_000).choose(list(inputs.statements.values()))
    assert {19, 20, 21, 151} <= set(chosen)
    assert len(chosen) < 20


def test_the_judge_sees_each_searchs_best_results_though_they_share_no_word_with_the_draft():
    passages = [passage(f"P{n}", f"Filler about nothing, part {n}. " * 40) for n in range(200)]
    inputs = CheckInput("The sources do not mention dogs.", passages, searches={"dogs": [90, 91]})
    assert {90, 91} <= set(Selector(inputs, 128_000).choose(list(inputs.statements.values())))
