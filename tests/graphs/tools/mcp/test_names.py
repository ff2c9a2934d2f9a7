"""Names and safety belong to one server's tool, whichever servers are up."""

import pytest

from graphs.tools.mcp.names import ToolNames

SERVERS = ["replica", "prod"]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "names.json"


def started(file, **up):
    names = ToolNames(SERVERS, {"search"}, file)
    return names, {server: names.assign(server, tools) for server, tools in up.items()}


@pytest.mark.parametrize(
    ("entry", "meant"),
    [
        ("query", ("replica", "query")),
        ("prod:query", ("prod", "query")),
        ("prod_query", ("prod", "query")),
        ("replica:drop", None),
        ("drop", ("prod", "drop")),
        ("search", None),
        ("prod_search", ("prod", "search")),
        ("files_read", ("prod", "files.read")),
    ],
)
def test_an_entry_means_one_tool(file, entry, meant):
    names, _ = started(file, replica=["query"], prod=["query", "drop", "search", "files.read"])
    assert names.meant_by(entry) == meant


def test_a_bare_name_means_nothing_while_an_earlier_server_is_unknown(file):
    names, _ = started(file, prod=["query", "replica_query"])
    assert [names.meant_by(each) for each in ("query", "replica_query")] == [None, None]
    assert names.meant_by("prod:query") == ("prod", "query")
    names.assign("replica", ["query"])
    assert names.meant_by("query") == ("replica", "query")


def test_names_and_their_meaning_outlast_a_restart_with_a_server_down(file):
    _, before = started(file, replica=["query"], prod=["query", "drop"])
    names, after = started(file, prod=["query", "drop"])
    assert after["prod"] == before["prod"] == {"query": "prod_query", "drop": "drop"}
    assert (names.meant_by("query"), names.meant_by("drop")[0]) == (("replica", "query"), "prod")


def test_a_damaged_file_is_written_afresh(file):
    file.write_text('{"prod": 1')
    assert started(file, prod=["query"])[1] == {"prod": {"query": "query"}}


def test_long_and_odd_names_stay_distinct_and_legal(file):
    tools = ["9", "a.b", "a/b", "a b", *("x" * 70 + str(n) for n in range(30))]
    given = started(file, prod=tools)[1]["prod"].values()
    assert len(set(given)) == len(tools)
    assert all(name[0].isalpha() and len(name) <= 64 for name in given)
