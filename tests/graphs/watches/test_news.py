"""A watch reports only news."""

import re

import pytest

from graphs.errors import Failure
from graphs.sources.store import KEPT_FINGERPRINTS, KEPT_OF_A_KIND, bounded
from graphs.watches import pages
from graphs.watches.news import BY_WORDING, fingerprints, news
from tests.graphs.research.desk import passage
from tests.graphs.research.script import researcher
from tests.servers.model import Refuse

QUESTION = "harbour bridge"
STORY = "The council approved the harbour bridge on Monday. It will cost 40 million."


def page(text, title="Harbour bridge"):
    return passage(title, text)


def news_in(*passages, question=QUESTION):
    seen = [*fingerprints([page(STORY)]), f"reported {STORY.partition(' It')[0]}"]
    return [each["text"] for each in news(passages, seen, question)]


@pytest.mark.parametrize(
    "text",
    [
        f"1,532 views. {STORY} © 2027 Daily Times.",
        f"Schon 1532 Leser heute. {STORY} Follow our reporters on Mastodon.",
    ],
)
def test_counters_and_footers_are_no_news(text):
    assert news_in(page(text)) == []


@pytest.mark.parametrize(
    "sentence",
    [
        "The council rejected the harbour bridge on Monday.",
        "The council has not approved the harbour bridge.",
        "The bridge will cost 55 million.",
    ],
)
def test_a_change_is_news_without_the_old_story_around_it(sentence):
    assert news_in(page(f"9 views. {STORY} {sentence} © 2027 Daily Times.")) == [sentence]


def test_a_new_page_is_news_if_it_is_on_the_subject_and_says_more():
    found = [
        page(STORY, "Copy"),
        page("Bakers sold more buns than ever.", "Buns"),
        page("Work starts in early May.", "Harbour bridge dates"),
    ]
    assert news_in(*found) == ["Work starts in early May."]


def test_any_new_sentence_on_a_linked_page_is_news():
    changed = page(f"{STORY} Ferries stop running tonight.")
    assert news_in(changed, question=changed["url"]) == ["Ferries stop running tonight."]


def test_on_a_status_page_a_counter_or_a_date_is_no_change_of_state():
    before = page("Operational. 12 views. Mon 4 Jan.")
    seen = [*fingerprints([before]), *pages.entries_for([before], [])]
    after = page("Degraded. 13 views. Tue 5 Jan.")
    assert [each["text"] for each in news([after], seen, after["url"])] == ["Degraded."]


def test_what_is_kept_is_bounded_by_kind():
    reports = [f"reported Story {n}." for n in range(KEPT_OF_A_KIND + 5)]
    prints = [f"{n:010x}" for n in range(KEPT_FINGERPRINTS + 5)]
    assert bounded(["channel C1 5", *reports, *prints]) == [
        "channel C1 5",
        *reports[5:],
        *prints[5:],
    ]


class Watch:
    def __init__(self, desk):
        self.desk, self.seen = desk, []

    async def run(self, question=QUESTION):
        answer = await self.desk.ask(question, watch=True, seen=self.seen)
        self.seen = self.seen + self.desk.state["newly_seen"]
        return answer


async def test_the_model_judges_unseen_sentences_against_what_was_reported(desk, web, model):
    def judge(request):
        if request.schema != "News":
            return researcher(request)
        return {"numbers": re.findall(r"^\((\d+)\) .*May", request.text, re.MULTILINE)}

    model.respond, watch = judge, Watch(desk)
    web.add("Harbour bridge", STORY)
    await watch.run()
    assert (await watch.run()).is_unchanged
    assert "News" not in [request.schema for request in model.requests]

    web.add("Green light", "Councillors have backed a bridge across the harbour.")
    assert (await watch.run()).is_unchanged
    told = model.requests[-1].text.partition("Earlier reports:")[2].partition("Sources:")[0]
    assert "The council approved the harbour bridge on Monday." in told

    web.add("Dates", "A harbour bridge got the nod. Work on the bridge starts in May.")
    answer = await watch.run()
    assert [p["text"] for p in desk.state["passages"]] == ["Work on the bridge starts in May."]
    assert "starts in May" in answer.text


@pytest.mark.parametrize("reply", [Refuse(400, "No."), {"numbers": [99]}])
async def test_the_rule_stands_in_for_a_judge_that_fails(desk, web, model, reply):
    model.respond = lambda request: reply if request.schema == "News" else researcher(request)
    watch = Watch(desk)
    web.add("Harbour bridge", STORY)
    await watch.run()
    web.add("Dates", "Work on the harbour bridge starts in May.")
    answer = await watch.run()
    assert ("in May" in answer.text, BY_WORDING in answer.notes) == (True, True)


async def test_the_manual_does_not_stand_in_for_a_failed_search(desk_with, web):
    watch, question = Watch(await desk_with(llm_provider="none")), "Footnote citations check"
    assert not (await watch.run(question)).sources
    web.fail(status=400)
    with pytest.raises(Failure, match="Every search failed") as raised:
        await watch.run(question)
    assert "manual" not in str(raised.value)


async def test_news_from_a_partly_failed_run_is_still_new_next_time(desk, web):
    watch = Watch(desk)
    await watch.run()
    web.add("Harbour bridge", STORY)
    web.fail("tolls", status=400)
    desk.script(plan={"queries": [QUESTION, "tolls"]})
    partial = await watch.run()
    assert (partial.is_partial, "approved" in partial.text) == (True, True)
    whole = await watch.run()
    assert (whole.is_partial, "approved" in whole.text) == (False, True)
    assert (await watch.run()).is_unchanged
