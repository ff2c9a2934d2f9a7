"""What ranking takes for an exact look-up, and for a document that no longer holds."""

import pytest

from graphs.sources.ranking import is_retired, literal_pattern, literals, select


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("error 23505", ["23505"]),
        ("Why do we see ORA-00942 when --dry-run is on?", ["ORA-00942", "--dry-run"]),
        ('Who wrote "disk full" about os.path?', ["disk full", "os.path"]),
        ("What changed between Q2 of FY2023 and FY24?", []),
        ("Which NBA team won the most home games in 1987?", []),
    ],
)
def test_what_counts_as_an_exact_look_up(query, expected):
    assert literals(query) == expected


def test_a_literal_is_no_part_of_a_longer_name():
    assert literal_pattern("work_mem").search("Set WORK_MEM.")
    assert not literal_pattern("work_mem").search("Set maintenance_work_mem.")


@pytest.mark.parametrize(
    ("path", "notice", "expected"),
    [
        ("a.md", "status: deprecated; owner: Sales", True),
        ("a.md", "Note: Superseded by the 2026 policy.", True),
        ("a.md", "This page is no longer maintained.", True),
        ("archive/a.md", "", True),
        ("Travel (old).md", "", True),
        ("a.md", "This policy supersedes and replaces the 2022 one.", False),
        ("a.md", "Deprecated options are listed at the end.", False),
        ("a.md", "deprecated: false", False),
        ("old-age-pensions.md", "How archived mail is kept.", False),
    ],
)
def test_what_counts_as_retired(path, notice, expected):
    assert is_retired(path, "Title", notice) == expected


@pytest.mark.parametrize("step", [1, -1])
def test_a_query_over_two_files_and_the_first_of_them_keep_their_own_titles(step):
    url = "https://files.example/sales.csv"
    joined = {"title": "sales.csv and costs.csv", "url": url, "text": "Oslo 3", "origin": "query"}
    rows = {"title": "sales.csv", "url": url, "text": "Oslo 8", "origin": "file"}

    chosen = select([joined, rows][::step], ["Oslo"], budget_chars=1000, limit=2)

    assert sorted(chosen, key=lambda each: each["text"]) == [joined, rows]
