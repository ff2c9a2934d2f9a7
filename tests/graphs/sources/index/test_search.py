"""Documents that know what they are, and searches that are held to some of them."""

from datetime import UTC, date, datetime

import pytest

from graphs.errors import Failure
from graphs.sources.citations import numbered
from graphs.sources.index import candidates
from graphs.sources.index.ranker import Ranking
from graphs.sources.index.scope import Within
from graphs.sources.ranking import select

FILLER = "".join(f"## Topic {n}\n\nRemark {n} is about other things.\n\n" for n in range(12))
MIXED_QUERY = "paid annual leave days for a desk"
BOTH = "wiki: {type: wiki, audience: C0BOARD}\nhb: {type: folder, path: docs, audience: everyone}"


async def found(library, query, **options):
    return (await library.search(query, strong_only=True, **options)).passages


async def paths(library, query, **options):
    return list(dict.fromkeys(each["path"] for each in await found(library, query, **options)))


async def test_a_passage_is_found_by_its_documents_name(open_with, wiki, database_url):
    for firm, name in [("NORTHWIND", "North Wind"), ("Contoso", "Contoso"), ("fabrikam", "We")]:
        for year in (2021, 2022, 2023):
            text = f"# Annual report\n\n{name} reports.\n\n{FILLER}## Cash\n\nCash was {year % 7}."
            wiki.write(f"{firm}_{year}Q4", f"{text} It rose in {year - 1} and {len(firm)} times.")
    library = await open_with(url=database_url)
    for query, path in [
        ("How much cash did Contoso have in FY2022?", "Contoso_2022Q4"),
        ("north wind cash 2021", "NORTHWIND_2021Q4"),
        ("Fabrikam's cash in FY21", "fabrikam_2021Q4"),
        ("cash at contoso", "Contoso_2023Q4"),
    ]:
        best = (await found(library, query))[0]
        assert (best["path"], best["section"]) == (path, "Annual report › Cash")


async def test_a_notice_travels_and_the_current_page_comes_first(open_with, wiki):
    approves = "## Approvals\n\nThe {} team approves each new vendor contract."
    notice = "This team was disbanded in 2024."
    wiki.write(
        "teams/sourcing", f"# Sourcing\n\n{notice}\n\n{approves.format('vendor')}\n\n{FILLER}"
    )
    when = datetime(2026, 5, 4, tzinfo=UTC)
    wiki.write("teams/legal", f"# Legal\n\n{approves.format('legal')}\n\n{FILLER}", modified=when)
    passages = await found(await open_with(), "Who approves a vendor contract?")
    assert [each["path"] for each in passages] == ["teams/legal", "teams/sourcing"]
    current, old = numbered(passages).split("\n\n")
    assert current.startswith("[1] Legal › Approvals (wiki/teams/legal, 2026-05-04): ")
    assert notice in old
    assert numbered([passages[1]] * 2).count(notice) == 1


@pytest.mark.parametrize("pointer", ["It is now Design Review.", "See review.md.", ""])
async def test_a_retired_page_in_the_askers_words_comes_after_its_successor(
    open_with, wiki, pointer
):
    old = "## Approvals\n\nThe council approves each new database technology."
    wiki.write("council.md", f"# Council\n\nThis team was disbanded. {pointer}\n\n{old}")
    new = "A new datastore needs us." if pointer else "We approve a database."
    wiki.write("review.md", f"# Design Review\n\n{new}")
    wiki.write("hires.md", f"# Hires\n\nNew people start on Mondays.\n\n{FILLER}")
    library = await open_with()
    first = await paths(library, "Who approves a new database technology?")
    assert first[:2] == ["review.md", "council.md"]
    assert (await paths(library, '"new database technology"'))[0] == "council.md"


@pytest.mark.parametrize(("closeness", "is_weak"), [(None, False), (0.58, True), (0.7, False)])
def test_a_few_shared_words_count_only_if_the_meaning_is_near_or_unknown(closeness, is_weak):
    assert Ranking([], share=0.5, surprise=1.5, closeness=closeness).is_weak == is_weak


async def test_copies_collapse_and_short_lines_of_other_documents_do_not(open_with, wiki):
    long = (
        "Backups are encrypted at rest, kept for ninety days in two regions, " * 2 + "and tested."
    )
    for key, end in [("security", ""), ("copy of security", ""), ("security again", "\r\n")]:
        wiki.write(key, f"# Security\n\n{long}\n\n## Keys\n\nBackups have keys.{end}")
    wiki.write("vendors/other", f"# Other\n\n## Keys\n\nBackups have keys.\n\n{FILLER}")
    library = await open_with()
    assert sorted(each["path"] for each in await found(library, "backups")) == [
        *["security"] * 2,
        "vendors/other",
    ]
    assert await paths(library, "backups", within=Within("copy of security")) == [
        "copy of security"
    ]


async def test_a_search_is_held_within(open_with, wiki, folder, database_url, monkeypatch):
    for number in range(20):
        when = datetime(2020 + number % 5, 6, 1, tzinfo=UTC)
        wiki.write(f"legal/Vendors/{number}", f"# Deal {number}\n\nDesk {number}.", modified=when)
    wiki.write("legal/100%_desk", "A desk.")
    library = await open_with(BOTH, url=database_url)
    for within, count in [
        (Within("hb"), 1),
        (Within("WIKI/"), 21),
        (Within("wiki/legal/vendors/"), 20),
        (Within("vendors"), 20),
        (Within("legal/Vendors/1"), 1),
        (Within("https://wiki.example/legal/Vendors/1"), 1),
        (Within("doc:hb/hr/equipment.md"), 1),
        (Within("equipment"), 1),
        (Within("deal 7"), 1),
        (Within("100%_desk"), 1),
        (Within("legal", since=date(2024, 1, 1)), 4),
        (Within.read("", "2021", "2022-06"), 8),
    ]:
        assert len(await paths(library, "desk", within=within)) == count, within
    assert len(await library.documents_within(Within("hr"))) == 2
    for place in ("vend", "%", "legal/_endors", "a\0b"):
        missing = await library.search("desk", within=Within(place))
        assert missing.failed
        assert missing.problems[0].startswith("I have no document in")
    with pytest.raises(Failure, match="YYYY-MM-DD"):
        Within.read("", "last week", "")

    # However few candidates are taken, those that are hidden use up none of the places.
    monkeypatch.setattr(candidates, "_BY_KEYWORD", 1)
    guest = {"audiences": ["everyone"]}
    assert await paths(library, "desk", **guest) == ["hr/equipment.md"]
    assert not await found(library, "desk", within=Within("wiki"), **guest)
    assert not await library.documents_within(Within("legal"), ["everyone"])
    assert (await library.open("https://wiki.example/legal/Vendors/1", **guest)).failed
    assert "Deal" not in await library.overview(["everyone"])


async def test_words_that_are_all_common_still_find(open_with, wiki, monkeypatch, database_url):
    monkeypatch.setattr(candidates, "_MAX_HOLDERS", 5)
    wiki.write("a", f"{FILLER}## Last\n\nA remark, a remark on things, and 猫咪.")
    library = await open_with(url=database_url)
    assert await found(library, "remark things")
    assert "猫" in (await found(library, "猫"))[0]["text"]


async def test_a_question_that_nothing_answers_gets_little(open_with, wiki):
    wiki.write("a", FILLER + "## Office\n\nThe office opens at nine.")
    library = await open_with()
    nearest = await library.search("Any remark about iguanas or visas?", strong_only=True)
    assert len(nearest.passages) <= 3
    weak = await library.search("Are iguanas welcome in the office?", strong_only=True)
    assert (len(weak.passages), weak.is_weak) == (1, True)
    assert not await library.strong_matches("Are iguanas welcome in the office?")
    assert not await library.strong_matches("thanks!")
    (strong,) = await library.strong_matches("When does the office open?")
    assert "nine" in strong["text"]


async def test_the_manual_stands_beside_the_team_without_crowding_it(open_with, wiki):
    wiki.write("a", "Each thread on the forum is closed after a week.")
    library = await open_with()

    async def sources(query, **options):
        return [each["source"] for each in await found(library, query, **options)]

    assert await sources("When is a thread closed?") == ["wiki"]
    assert (await sources("What does SEARCH_PROVIDER do?"))[0] == "manual"
    assert (await sources("How does Footnote check citations?", audiences=[]))[0] == "manual"
    assert set(await sources("thread", within=Within("manual"))) == {"manual"}


async def test_code_is_cited_by_path_and_line(open_with, folder):
    (folder / "deploy.yaml").write_text("proxy:\n  upload_timeout: 120\n")
    (best,) = await found(await open_with("hb: {type: folder, path: docs}"), "upload_timeout")
    assert (best["url"], best["place"]) == ("doc:hb/deploy.yaml", "lines 1-2")


async def test_a_web_page_under_docs_url_is_no_document(library_with):
    library = await library_with(docs_url="https://wiki.example")
    (own, *_) = (await library.search("desk")).passages
    page = {"title": "News", "url": "https://wiki.example/news", "text": "Hi.", "origin": "page"}
    assert (library.is_indexed(own), library.is_indexed(page)) == (True, False)


async def test_an_exact_name_comes_first_and_odd_queries_are_harmless(library_with, embeddings):
    library = await library_with(**embeddings.settings())
    for query in ("work_mem", "What does WORK_MEM do for maintenance work?"):
        found = (await library.search(query)).passages
        assert found[0]["section"] == "Database › Sorting"
        assert (await library.rank(found[::-1], query))[0] == found[0]
    for query in ('"a" OR NEAR(', '"de\0sk chair"', "x_* ^y", "`--` ::", "???"):
        assert not (await library.search(query)).failed


async def test_navigation_ranks_last(library_with, folder):
    contents = "\n".join(f"Sickness and sickness pay, part {n} ........ {n}" for n in range(1, 9))
    (folder / "guide.md").write_text(f"# Contents\n\n{contents}")
    library = await library_with()
    found = (await library.search("sickness pay")).passages
    assert (found[0].get("kind"), found[-1].get("kind")) == (None, "navigation")
    assert (await library.rank(found[::-1], "sickness pay"))[-1]["kind"] == "navigation"
    chosen = select(found[::-1], ["sickness pay"], budget_chars=9000, limit=9)
    assert chosen[-1]["kind"] == "navigation"


async def texts(library, query, **options):
    return [passage["text"] for passage in (await library.search(query, **options)).passages]


async def test_weak_matches_are_left_out_on_request(library_with, embeddings):
    library = await library_with(**embeddings.settings())
    every, strong = (
        await texts(library, MIXED_QUERY),
        await texts(library, MIXED_QUERY, strong_only=True),
    )
    assert "27 days" in strong[0]
    assert strong == every[: len(strong)] != every


async def test_keywords_alone_leave_nothing_out(library_with):
    library = await library_with()
    assert await texts(library, MIXED_QUERY, strong_only=True) == await texts(library, MIXED_QUERY)
