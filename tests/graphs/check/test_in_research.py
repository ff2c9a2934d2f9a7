"""The judge and the repair, as steps of the research graph."""

import asyncio

import pytest

from graphs.check.graph import check_draft
from graphs.check.inputs import CheckInput
from tests.graphs.check.script import corrections, finding, findings, statements_in
from tests.graphs.research.desk import passage
from tests.servers.model import Hold, Refuse

QUESTION = "How many inhabitants has Oslo?"
RIGHT = "Oslo has 717,710 inhabitants"
DRAFT = f"{RIGHT} [1]. Norway is the capital of Oslo [1]."
SUPPORTED = finding(1, "supported", 1, RIGHT)
SWAPPED = ("contradicted", 1, "Oslo is the capital of Norway")
RULES_ONLY = "Only figures and wording were compared."


async def ask(desk, **request):
    return await desk.ask(QUESTION, effort="quick", **request)


async def test_a_failed_statement_is_repaired_and_only_it_is_judged_again(desk, model):
    first = findings(SUPPORTED, finding(2, *SWAPPED))
    desk.script(write=DRAFT, judge=first, revise=corrections("It is Norway's capital [1]."))
    answer = await ask(desk)
    assert answer.text == f"{RIGHT} [1]. It is Norway's capital [1]."
    assert desk.steps == ["write", "judge", "revise", "judge"]
    assert statements_in(model.requests[-1]) == {1: "It is Norway's capital."}
    assert answer.claims[1].corrected_from == "Norway is the capital of Oslo."
    assert answer.small_print == [
        "Checked 2 statements against the sources: 1 corrected, 0 marked."
    ]


async def test_what_fails_again_is_marked_and_not_repaired_twice(desk):
    verdicts = (findings(SUPPORTED, finding(2, *SWAPPED)), findings(finding(1, *SWAPPED)))
    desk.script(write=DRAFT, judge=verdicts, revise=corrections("Bergen is the capital [1]."))
    answer = await ask(desk)
    assert answer.text.endswith("[1] (⚠ the source says: “Oslo is the capital of Norway”).")
    assert (desk.steps.count("revise"), answer.check.corrected, answer.check.marked) == (1, 0, 1)


@pytest.mark.parametrize(
    ("draft", "replacement", "text"),
    [
        ("{} [1].\n- Wrong [1]\n", "- It is the capital [1]", "{} [1].\n- It is the capital [1]"),
        ("- {} [1]\n- Wrong [1]\n\nBye.", "", "- {} [1]\n\nBye."),
        ("{} [1]. Wrong. Bye.", "", "{} [1]. Bye."),
        ("{} [1].\n\nWrong.\n\nBye.", "", "{} [1].\n\nBye."),
        (
            "{} [1].\n\n|A|B|\n|-|-|\n|Oslo|Wrong [1]|",
            "a|\nb",
            "{} [1].\n\n|A|B|\n|-|-|\n|Oslo|a\\| b [1]|",
        ),
        ("{} [1].\n\n```sh\nwrong\n```", "```sh\na\nb\n```", "{} [1].\n\n```sh\na\nb\n```"),
    ],
)
async def test_a_repair_keeps_the_layout_around_it(desk, draft, replacement, text):
    first = findings(SUPPORTED, finding(2, "not_found"), finding(3, "no_claim"))
    desk.script(write=draft.format(RIGHT), judge=first, revise=corrections(replacement))
    assert (await ask(desk)).text == text.format(RIGHT)


async def test_an_answer_is_marked_rather_than_emptied(desk):
    desk.script(write="It rains.", judge=findings(finding(1, "not_found")), revise=corrections(""))
    assert (await ask(desk)).text == "It rains (⚠ not found in the sources)."


async def test_a_misquotation_is_asked_about_once_more(desk, model):
    desk.script(write=DRAFT, judge=findings(SUPPORTED, finding(2, "supported", 1, "Made up")))
    await ask(desk)
    assert desk.steps == ["write", "judge", "judge"]
    assert list(statements_in(model.requests[-1])) == [1]
    assert 'For statement 1, source 1 does not have "Made up".' in model.requests[-1].text


async def test_unfound_figures_are_named_at_once_and_a_wrong_sum_is_asked_about(desk, model):
    replies = (
        findings(finding(1, "supported", 1, RIGHT, sums=[f"717710 / {by} = 358,855"]))
        for by in (3, 2)
    )
    desk.script(write="Half of Oslo's 717,710 people is 358,855 [1].", judge=tuple(replies))
    assert (await ask(desk)).is_supported
    _, first, second = model.requests
    assert first.text.endswith("Look closely at: 358,855")
    assert "is wrong: it comes to 239,236.6667" in second.text


async def test_what_leaned_on_a_removed_sentence_is_mended_and_each_change_is_listed(desk):
    draft = f"- It has a metro. That opened early.\n- It rains. Even so, {RIGHT} [1]."
    first = findings(
        finding(1, "not_found"),
        finding(2, "no_claim"),
        finding(3, "not_found"),
        finding(4, "supported", 1, RIGHT),
    )
    desk.script(write=draft, judge=first, revise=corrections("", "", "", f"{RIGHT} [1]."))
    answer = await ask(desk)
    assert answer.text == f"- {RIGHT} [1]."
    assert [(one.before, one.after) for one in answer.changes] == [
        ("It has a metro.", ""),
        ("That opened early.", ""),
        ("It rains.", ""),
        (f"Even so, {RIGHT}.", f"{RIGHT}."),
    ]


async def test_a_tables_labels_are_not_sent_as_statements(desk, model):
    desk.script(write="| City | People [1] |\n|-|-|\n| Oslo [1] | 717,710 |")
    await ask(desk)
    assert statements_in(model.requests[-1]) == {1: "717,710"}


async def test_a_long_answer_is_judged_in_parts_at_once(desk):
    parts = tuple(
        Hold(findings(*(finding(n, "supported", 1, RIGHT) for n in range(1, 16)))) for _ in "abc"
    )
    desk.script(write=f"{RIGHT} [1]. " * 40, judge=parts)
    asking = asyncio.create_task(ask(desk))
    await asyncio.wait_for(asyncio.gather(*(part.reached.wait() for part in parts)), 20)
    for part in parts:
        part.release()
    assert (await asking).check.judged == 40


@pytest.mark.parametrize("reply", [Refuse(500, "Down."), ("No.", "No.")])
async def test_without_a_verdict_the_rules_check_and_the_answer_says_so(desk, reply):
    desk.script(write="Oslo has 900 inhabitants [1].", judge=reply)
    answer = await ask(desk)
    assert answer.unsupported
    assert answer.retryable
    assert RULES_ONLY in answer.small_print[0]
    assert "could not finish checking" in answer.small_print[1]


async def test_a_failed_repair_leaves_the_marks(desk):
    first = findings(SUPPORTED, finding(2, *SWAPPED))
    desk.script(write=DRAFT, judge=first, revise=Refuse(500, "Down."))
    answer = await ask(desk)
    assert (answer.unsupported, answer.retryable) == (["Norway is the capital of Oslo."], True)


@pytest.mark.parametrize("setting", [{"check_with_model": False}, {"llm_small": True}])
async def test_the_rules_are_the_whole_check_if_there_is_no_judge(desk_with, setting):
    desk = await desk_with(**setting)
    answer = await ask(desk)
    assert (desk.steps, answer.retryable) == (["write"], False)
    assert RULES_ONLY in answer.small_print[0]


async def test_the_check_model_judges_and_the_main_one_repairs(desk_with, model):
    desk = await desk_with(llm_model="large", llm_check_model="strict")
    desk.script(write=DRAFT, judge=findings(SUPPORTED, finding(2, *SWAPPED)))
    await ask(desk)
    assert [request.model for request in model.requests] == ["large", "strict", "large"]


MESSAGE = (
    "Is this true? Hi all! Oslo is Norway's capital. Oslo has 900,000 inhabitants. It is flat."
)


async def test_check_this_gives_each_claim_a_verdict_and_corrects_none(desk):
    verdicts = findings(
        finding(1, "no_claim"),
        finding(2, "supported", 1, "Oslo is the capital of Norway"),
        finding(3, "contradicted", 1, RIGHT),
        finding(4, "not_found"),
    )
    desk.script(judge=verdicts)
    answer = await desk.ask(MESSAGE, effort="quick", fact_check=True)
    assert desk.steps == ["judge"]
    assert answer.text.split("\n\n") == [
        "✓ **Supported:** Oslo is Norway's capital.",
        "> Oslo is the capital of Norway [1]",
        "⚠ **Contradicted:** Oslo has 900,000 inhabitants.",
        f"> {RIGHT} [1]",
        "⚠ **Not found in the sources:** It is flat.",
    ]
    assert "Supported" not in (await ask(desk)).text


async def test_check_this_splits_a_sentence_in_the_judges_one_call(desk, model):
    wrong, right = "Oslo has 900,000 inhabitants", "is Norway's capital"
    verdicts = findings(
        finding(1, "supported", 1, "Oslo is the capital of Norway", claim=right),
        finding(1, "contradicted", 1, RIGHT, claim=wrong, reason="It has fewer."),
    )
    desk.script(judge=verdicts)
    message = f"Is this true? FYI {wrong} and {right}."
    answer = await desk.ask(message, effort="quick", fact_check=True)
    assert desk.steps == ["judge"]
    assert answer.text.split("\n\n") == [
        f"⚠ **Contradicted:** {wrong}",
        "It has fewer.",
        f"> {RIGHT} [1]",
        f"✓ **Supported:** {right}",
        "> Oslo is the capital of Norway [1]",
    ]
    assert '"claim"' in model.requests[-1].text
    assert "their own plans" not in model.requests[-1].text
    await ask(desk)
    assert '"claim"' not in model.requests[-1].text
    assert "their own plans" in model.requests[-1].text


async def test_check_this_with_no_model_compares_each_claim(desk_with):
    desk = await desk_with(llm_provider="none")
    answer = await desk.ask(MESSAGE, effort="quick", fact_check=True)
    assert answer.unsupported == ["Oslo has 900,000 inhabitants."]
    assert RIGHT in answer.text
    assert (RULES_ONLY in answer.small_print[0], answer.retryable) == (True, False)


async def test_plain_checks_run_side_by_side_and_each_keeps_its_own_answer(desk):
    def check(city, people):
        text = f"{city} has {people} inhabitants"
        given = CheckInput(f"{text} [1].", [passage(city, f"{text}.")], f"How big is {city}?")
        return check_draft(given, desk.context)

    answers = await asyncio.gather(check("Oslo", 717), check("Bergen", 291))
    assert [(one.sources[0].title, one.check.judged) for one in answers] == [
        ("Oslo", 1),
        ("Bergen", 1),
    ]
