from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from graphs.check.citations.check import check
from graphs.check.citations.support import verify

GROUPS = yaml.safe_load(Path(__file__).with_name("claims.yml").read_text(encoding="utf-8"))
AWKWARD = st.lists(
    st.sampled_from(
        [
            *"0019.,-/ %$万亿一十半月年割٣²½İſK",
            "May ",
            "half",
            " million",
            "one in ",
            "two",
            " not ",
        ]
    )
).map("".join)


def labelled(label):
    cases = [(claim, group["passage"]) for group in GROUPS for claim in group.get(label, [])]
    return pytest.mark.parametrize(("claim", "text"), cases, ids=[claim for claim, _ in cases])


def run(step, claim, text):
    passage = {"title": "", "url": "https://example.org", "text": text, "origin": "page"}
    return step(f"{claim} [1]", [passage], question="")


@labelled("supported")
def test_a_supported_claim_is_accepted(claim, text):
    verdict = verify(claim, [text])
    assert verdict.supported, verdict.reason
    assert run(check, claim, text).unsupported == []


@labelled("reworded")
def test_a_free_paraphrase_is_not_marked(claim, text):
    assert [one.problem for one in run(check, claim, text).claims] == [""]


@labelled("wrong")
def test_a_wrong_claim_is_rejected_and_marked(claim, text):
    assert not verify(claim, [text]).supported
    assert run(check, claim, text).unsupported == [claim]


@labelled("unfounded")
def test_an_unfounded_claim_is_rejected(claim, text):
    assert not verify(claim, [text]).supported


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("Acme has 15 shops.", "Not found in the passages: 15."),
        ("Acme has five shops.", "The passages give 12 where it says five."),
        ("Acme has 12 shops in Lyon.", "The passages name Paris where it names Lyon."),
        ("Acme has no shops in Paris.", "It denies what the passage states."),
    ],
)
def test_the_reason_names_what_differs(claim, reason):
    assert verify(claim, ["Acme has 12 shops in Paris."]) == (False, reason)


def test_a_claim_may_rest_on_several_passages():
    passages = ["Acme has 12 shops.", "Acme was founded in Paris."]
    claim = "Acme, founded in Paris, has 12 shops."
    assert verify(claim, passages).supported
    assert not any(verify(claim, [one]).supported for one in passages)


@pytest.mark.parametrize(("claim", "passages"), [("Tea is old.", []), ("Tea", [" "]), ("?", ["a"])])
def test_nothing_supports_nothing(claim, passages):
    assert not verify(claim, passages).supported


@given(AWKWARD | st.text(), AWKWARD | st.text())
def test_any_text_gets_a_reason(claim, passage):
    assert verify(claim, [passage]).reason


@given(st.integers(1, 10**9), st.integers(1, 10**9))
def test_whole_numbers_agree_only_with_themselves(claimed, stated):
    passage = f"The fund holds {stated:,} shares."
    assert verify(f"The fund holds {stated} shares.", [passage]).supported
    verdict = verify(f"The fund holds {claimed} shares.", [passage])
    assert verdict.supported == (claimed == stated)
