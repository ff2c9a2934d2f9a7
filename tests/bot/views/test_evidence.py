from bot.sandbox.block_kit.validation import accept_view
from bot.sandbox.reading import buttons_of, text_of
from bot.views import evidence
from bot.views.evidence import PASSAGE_CHARS, passage_block
from graphs.events import Answer, CellOrigin, Claim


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


def test_a_table_keeps_its_empty_cells_its_dashes_and_its_escaped_bars():
    table = "|Plan|Seats|Price|\n|-|-|-|\n|Free||$0|\n|-|-|-|\n|A\\|B|2|$9|"
    ((_, shown),) = parts(table, "$9")
    assert shown.split("\n") == [
        "Plan | Seats | Price",
        "Free |       | $0",
        "-    | -     | -",
        "A\\|B | 2     | *$9*",
    ]


def test_every_page_of_a_job_whose_cells_cite_many_passages_fits_a_modal():
    passage = {"title": "A", "url": "https://a.org", "text": "Yes.", "origin": "page"}
    origin = CellOrigin(checkpoint="1", words="row")
    claims = [
        Claim(sentence=f"Cell {n}.", passages=[passage] * 6, verdict="supported", origin=origin)
        for n in range(30)
    ]
    answer, views = Answer(text="Done.", claims=claims, details=["30 rows"]), []
    while not views or "Next" in buttons_of(views[-1]):
        views.append(accept_view(evidence.view(answer, "turn", len(views), "3 s"), "modal"))
    shown = "\n".join(map(text_of, views)).split("\n")
    assert all(claim.sentence in shown for claim in claims)
