import json

from bot.sandbox.reading import text_of
from bot.views import answer as answer_view
from bot.views import evidence
from graphs.events import Answer, Source
from tests.graphs.check.script import check

LEAVE = {
    "title": "Handbook",
    "url": "doc:leave.pdf",
    "text": "You get 27 days.",
    "origin": "document",
    "section": "Leave › Holidays",
    "place": "page 4",
    "link": "https://wiki.example.org/leave.pdf#page=4",
}


def test_the_source_line_and_evidence_lead_to_the_place():
    answer = check("You get 27 days [1].", [LEAVE], question="")
    (message,) = answer_view.messages(answer, "turn")
    text = text_of({"blocks": message.blocks})
    assert f"days [[1]]({LEAVE['link']})" in text
    assert f"(leave.pdf) · [Holidays, page 4]({LEAVE['link']})" in text
    view = text_of(evidence.view(answer, "turn", 0))
    assert f"<{LEAVE['link']}|Handbook › Leave › Holidays, page 4>" in view


def test_an_index_is_not_linked_like_a_citation():
    answer = Answer(text="See fields[1] [1].", sources=[Source(title="A", url="https://a.org")])
    (message,) = answer_view.messages(answer, "turn")
    assert "See fields[1] [[1]](https://a.org)." in json.dumps(message.blocks)


def test_a_file_without_pages_is_cited_by_section_and_listed_once():
    terms = {"title": "terms.docx", "url": "doc:terms.docx", "origin": "document"}
    page = {"title": "Rates", "url": "https://a.org", "origin": "page"}
    passages = [
        terms | {"section": "Fees", "text": "The fee is 80 pounds."},
        page | {"section": "Tax", "text": "The tax is 20 pounds."},
        terms | {"section": "Ending", "text": "Notice is 90 days."},
        page | {"section": "Duty", "text": "The duty is 5 pounds."},
    ]
    draft = " ".join(f"{one['text']} [{n}]" for n, one in enumerate(passages, 1))
    answer = check(draft, passages, question="")
    assert answer.text.endswith("90 days. [3] The duty is 5 pounds. [2]")
    (message,) = answer_view.messages(answer, "turn")
    listed = "- terms.docx · [1] Fees · [3] Ending\n- [2] [Rates](https://a.org) · Tax · Duty"
    assert listed in text_of({"blocks": message.blocks})
