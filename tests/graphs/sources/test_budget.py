from types import SimpleNamespace

from graphs.models.profile import CAPABLE, SMALL
from graphs.sources.budget import budget_for, shortened, tokens_of
from graphs.sources.passages import key_of
from tests.graphs.research.desk import passage


def budget(effort, window, cap=80_000, small=False):
    models, profile = SimpleNamespace(context_tokens=window), SMALL if small else CAPABLE
    settings = SimpleNamespace(evidence_max_tokens=cap)
    return budget_for(effort, SimpleNamespace(models=models, profile=profile, settings=settings))


def test_budgets_follow_the_context_the_effort_and_the_cap():
    found = [budget(effort, 128_000).found.tokens for effort in ("quick", "standard", "deep")]
    assert found == [7680, 15_360, 30_720]
    assert budget("quick", 128_000).supplied == 64_000
    assert budget("deep", 1_000_000).total == 80_000
    assert budget("deep", 1_000_000, cap=400_000).found.tokens == 200_000
    for window, small in [(1024, False), (4096, False), (4096, True), (32_000, False)]:
        found, supplied, total = budget("deep", window, small=small)
        assert 0 < found.tokens <= total <= window * 0.6 and supplied < total


def test_a_shortened_passage_fits_and_keeps_its_key():
    long = passage("Log", "line " * 1000)

    assert tokens_of(shortened(long, 100)) <= 100
    assert key_of(shortened(long, 100)) == key_of(long)
