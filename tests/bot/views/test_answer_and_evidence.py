import json

from bot.sandbox.reading import text_of
from bot.views import answer as answer_view
from bot.views import evidence
from bot.views.evidence import PASSAGE_CHARS, passage_block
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


def parts(text, words, **options):
    start = text.index(words)
    block = passage_block(text, [(start, start + len(words))], **options)
    return [
        (
            part["type"],
            "".join(f"*{s['text']}*" if "style" in s else s["text"] for s in part["elements"]),
        )
        for part in block["elements"]
    ]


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


def test_code_keeps_its_lines():
    assert parts("Run:\n\n```py\nif a:\n    b[2]\n```\nDone.", "b[2]") == [
        ("rich_text_quote", "Run:"),
        ("rich_text_preformatted", "if a:\n    *b[2]*"),
        ("rich_text_quote", "Done."),
    ]


def test_a_tables_columns_are_lined_up():
    table = "| Plan | Price |\n|---|---|\n| Business | $190 |\n| Team | $49 |"
    assert parts(table, "Team | $49") == [
        ("rich_text_preformatted", "Plan     | Price\nBusiness | $190\n*Team*     | *$49*")
    ]


def test_a_very_long_passage_is_cut_around_the_marked_words():
    ((_, shown),) = parts("Filler. " * 2000 + "The point. " + "Filler. " * 2000, "The point")
    assert "*The point*" in shown
    assert len(shown) < PASSAGE_CHARS + 10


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
