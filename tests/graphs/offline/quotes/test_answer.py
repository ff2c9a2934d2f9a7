import asyncio

from hypothesis import given
from hypothesis import strategies as st

from graphs.offline.quotes import NOTHING_FOUND, quote_best
from graphs.offline.quotes.excerpts import excerpts
from graphs.offline.quotes.scoring import ThreadFiles
from graphs.settings import GraphSettings
from graphs.sources.library import Library
from tests.graphs.research.desk import passage
from tests.graphs.sources.index.handbook import write_handbook
from tests.servers.embeddings import EmbeddingServer

CONTRACT = (
    "Supply Agreement\n\nThis agreement is made between two companies on 3 February 2026.\n"
    "1. Term\nThe agreement runs for 24 months and renews for 12 months at a time.\n"
    "2. Price\nThe total contract value is £148,500, invoiced quarterly. The minimum order is "
    "2,500 units, which are delivered to the buyer's warehouse within a week.\n"
    "3. Termination\nEither party may terminate with 90 days' written notice, sent by post.\n"
    "4. Liability\nThe maximum liability of either party is £500,000."
)


class NoEmbeddings:
    """A library that ranks by keyword alone."""

    documents = property(lambda self: self)

    async def closeness(self, passages, query):
        return {}

    async def rarities(self, query):
        return {}


def quote(question, passages, **more):
    return asyncio.run(quote_best(NoEmbeddings(), question, passages, **more))


def test_a_table_is_quoted_by_the_row():
    table = "| City | Founded |\n| Oslo | 1040 |\n| Bergen | 1070 |"
    answer = quote("Bergen", [passage("Cities", table)])
    (claim,) = answer.claims
    assert claim.sentence == "Bergen | 1070"
    assert "Founded" in answer.text


def test_a_quote_does_not_end_at_a_heading():
    answer = quote("When can we terminate the contract?", [passage("Supply", CONTRACT, "file")])
    assert "90 days" in answer.claims[0].sentence
    assert not answer.claims[0].sentence.endswith(("Termination", "Liability"))


def test_long_code_is_quoted_as_code_by_whole_lines():
    lines = [f"    rows[{n}] = read_{n}(x) -> *y*" for n in range(120)]
    lines[90] = "    take_lease(rows[0][0])"
    found = passage("lease.py", "\n".join(["```python", *lines, "```"]), kind="code")
    opening, *quoted, closing = quote("take_lease", [found]).text.split("\n\n")[-1].split("\n")
    assert (opening, closing) == ("```python", "```")
    assert lines[90] in quoted and "\n".join(quoted) in found["text"] and len(quoted) < 60


def test_code_is_quoted_whole_and_unaltered():
    code = "```sql\nSELECT ARRAY[2,3]\n  FROM t;\n```"
    found = passage("Arrays", f"Build an array like this:\n\n{code}", kind="code")
    assert quote("build an array", [found]).text.endswith(f"like this: [1]\n\n{code}")


def test_a_row_is_matched_with_its_header_and_beats_the_introduction():
    text = (
        "The company offers these to all staff.\n\n| Benefit | Company pays |\n| --- | --- |\n"
        "| Dental | £10 |\n| Pension | 6% |"
    )
    answer = quote("What does the company pay into my pension?", [passage("Benefits", text)])
    assert answer.claims[0].sentence == "Pension | 6%"


def test_a_caption_is_shown_above_a_row_and_is_no_quote_itself():
    text = "Budget 2027 (EUR thousands)\n| Team | Plan |\n| Design | 120 |\n| Support | 88 |"
    answer = quote("2027 budget for support", [passage("Sheet", text)])
    assert answer.claims[0].sentence == "Support | 88"
    assert "EUR thousands" in answer.text


def test_a_line_keeps_the_label_above_it():
    slide = passage("Plans", "Plans\n\nStarter\n\nEUR 19 a seat\n\nTeam\n\nEUR 39 a seat")
    assert "> Starter · EUR 19 a seat · Team · EUR 39 a seat" in quote("Team plan", [slide]).text
    long = "".join(f"Tier {c}\n\nIt costs {n} euros a month.\n\n" for n, c in enumerate("AB" * 9))
    for excerpt in excerpts(passage("Plans", long)):
        assert excerpt.text.startswith("Tier") and excerpt.text.endswith("month.")


def test_code_is_quoted_unless_the_prose_has_more_of_the_words():
    save, restore = "```\nbkp save\n```", "```\nbkp restore\n```"
    text = f"Run:\n\n{save}\n\nOr:\n\n{restore}\n\nCan I restore a mailbox? Only on Pro."
    page = [passage("Backups", text, kind="code")]
    assert quote("How do I restore a backup?", page).text.endswith(restore)
    assert "Only on Pro" in quote("Can I restore a mailbox?", page).text


def test_three_are_quoted_best_first_and_the_next_are_named():
    passages = [passage(f"Quay {n}", f"The harbour has a crane of {n} tons.") for n in range(9)]
    passages.append(passage("Best", "The harbour crane is the tallest crane.", section="Harbour"))
    passages.append(passage("Menu", "Harbour crane", kind="navigation"))
    answer = quote("harbour crane", passages)
    assert (len(answer.claims), answer.text.count("\n> ")) == (3, 3)
    assert [source.title for source in answer.sources] == ["Best", *(f"Quay {n}" for n in range(5))]
    assert answer.text.endswith("Further reading: Quay 2 [4], Quay 3 [5], Quay 4 [6]")
    again = quote("harbour crane", passages, seen=answer.text)
    assert not {c.sentence for c in again.claims} & {c.sentence for c in answer.claims}


def test_a_file_that_matches_nothing_is_said_to_be_quoted_from_its_opening():
    file = [passage("Supply", CONTRACT, "file")]
    answer = quote("Summarise this", file, thread=ThreadFiles(["file:Supply"], opening=file))
    assert answer.text.startswith("Nothing in what you gave me matches")
    assert answer.claims[0].sentence.startswith("Supply Agreement This agreement is made")


def test_a_word_in_common_is_no_answer():
    desk = passage("Equipment", "Everyone gets an allowance for a desk.", "document")
    for question in ("Do we get a Christmas bonus?", "How many vacation days do I get?"):
        assert quote(question, [desk]).text == NOTHING_FOUND


async def test_meaning_picks_the_quote(tmp_path):
    async with EmbeddingServer() as embeddings:
        folder = write_handbook(tmp_path / "docs")
        settings = GraphSettings(search_provider="docs", docs_dir=folder, **embeddings.settings())
        async with Library(settings, tmp_path) as library:
            question = "How much vacation do I get?"
            answer = await quote_best(library, question, (await library.search(question)).passages)
    assert "27 days" in answer.claims[0].sentence
    assert answer.sources[0].locations[0].name == "Annual leave"


PIECES = ["One two. ", "Heading\n", "\n", "| a | b |\n", "|---|\n", "```\n", "x" * 400, "3. "]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_an_excerpt_has_only_the_passages_words(pieces):
    text = "".join(pieces)
    for excerpt in excerpts(passage("x", text)):
        assert all(word.rstrip("…") in text + "x" for word in excerpt.text.split())
        assert excerpt.code in text
