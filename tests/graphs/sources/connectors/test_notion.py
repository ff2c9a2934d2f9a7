import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.errors import Failure
from graphs.reading.documents import read_document
from graphs.sources.connectors.contract import Unavailable
from graphs.sources.connectors.notion import Notion
from graphs.sources.connectors.notion_markdown import page_text
from tests.servers.wikis import NotionServer, refusal


@pytest.fixture
async def notion():
    async with NotionServer() as server:
        server.root = server.add("People", "Start here")
        server.options = {
            "roots": [server.root["url"]],
            "token": server.token,
            "api_url": server.url,
        }
        yield server


async def test_only_what_lies_under_the_roots_is_read(notion, read):
    salaries = notion.add("Salaries", "Secret")
    notion.add("Leave/sick", f'25 days\n<page url="{salaries["url"]}">Salaries</page>', notion.root)
    column = notion.add("", parent=notion.root, kind="block")
    notion.unsearchable.add(notion.add("New", "Just written", column)["id"])
    vendors = notion.add("Vendors", parent=notion.root, kind="database")
    notion.row_limit = 3
    for n in range(7):
        status = {"type": "status", "status": {"name": "Approved"}}
        notion.add(f"Vendor {n}", "", vendors, Status=status, Seats={"type": "number", "number": n})

    found = await read(Notion, **notion.options)

    rows = {f"People/Vendors/Vendor {n}" for n in range(7)}
    assert found.entries.keys() == {"People", "People/Leave∕sick", "People/New", *rows}
    leave = found.entries["People/Leave∕sick"]
    assert (leave.title, leave.author, leave.modified.month) == ("Leave/sick", "Alice", 3)
    assert "- Status: Approved\n- Seats: 0" in found.texts["People/Vendors/Vendor 0"]
    whole = await read(Notion, **notion.options | {"roots": [vendors["url"] + "?v=" + "a" * 32]})
    assert len(whole.entries) == 7


async def test_a_second_sync_opens_only_what_changed(notion, read):
    edited, trashed, unshared, _ = (notion.add(name, name, notion.root) for name in "abcd")
    before = await read(Notion, **notion.options)
    notion.edit(edited, "first")
    trashed["in_trash"] = True
    del notion.items[unshared["id"]]
    notion.requests.clear()
    after = await read(Notion, **notion.options, fetch=False)
    assert after.entries.keys() == {"People", "People/a", "People/d"}
    assert after.entries["People/d"] == before.entries["People/d"]
    assert sum(path.endswith("markdown") for path in notion.requests) == 1

    notion.edit(edited, "second, in the same minute")
    again = await read(Notion, **notion.options)
    assert again.entries["People/a"].version != after.entries["People/a"].version
    assert "second" in again.texts["People/a"]


async def test_a_long_page_is_read_to_its_end(notion, read):
    rest = notion.add("", "The end", notion.root, kind="block")
    notion.markdown[notion.root["id"]] = f"The start…continued in {rest['id']} {'f' * 32}"
    assert (await read(Notion, **notion.options)).texts["People"].endswith("The start\n\nThe end")


async def test_faults_end_the_listing_and_lost_access_empties_it(notion, read, connect):
    notion.faults = [refusal(429), refusal(529)]
    assert (await read(Notion, **notion.options)).entries
    notion.faults = [None, None, None, *(refusal(502) for _ in range(3))]
    notion.edit(notion.root, "Changed")
    with pytest.raises(Unavailable, match="having trouble"):
        await read(Notion, **notion.options)
    with pytest.raises(Unavailable, match="Check the token"):
        await read(Notion, **notion.options | {"token": "revoked"})
    notion.items.clear()
    assert (await read(Notion, **notion.options)).entries == {}
    async with connect(Notion, **notion.options) as connector:
        with pytest.raises(Failure, match="Share it with the connection"):
            await connector.check()


def test_its_markdown_is_read_like_any_other():
    markdown = """<callout icon="⚠️" color="red_bg">
\tThis team was **disbanded** on <mention-date start="2026-04-01"/>.
</callout>
## Steps {color="blue"}
- [x] Ask <mention-user url="user://1">Alice</mention-user>
\t- [ ] Keep `<b>` and a \\<tag\\>
<details>
<summary>More</summary>
\tNested text
\t```sh
\techo <page url="x">
\t```
</details>
<empty-block/>
<table header-row="true">
\t<tr><td>Plan</td><td>Price</td></tr>
\t<tr>
\t\t<td>A \\| B</td>
\t\t<td><span color="red">\\$5</span></td>
\t</tr>
</table>"""
    assert page_text("Team", {"properties": {}}, markdown).split("\n\n") == [
        "# Team",
        "> This team was **disbanded** on 2026-04-01.",
        "## Steps",
        "- [x] Ask Alice\n    - [ ] Keep `<b>` and a \\<tag\\>",
        "More",
        "Nested text",
        '```sh\necho <page url="x">\n```',
        "| Plan | Price |\n| --- | --- |\n| A \\| B | \\$5 |",
    ]


@given(
    st.lists(st.sampled_from(["\n", "\t", "- ", "```", "<callout>", "</callout>", "`", "word "]))
)
def test_no_word_is_lost(pieces):
    text = page_text("Title", {"properties": {}}, "".join(pieces))
    assert text.count("word") == pieces.count("word ")
    assert read_document("page.md", text.encode()).title == "Title"
