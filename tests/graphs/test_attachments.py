import pytest

from graphs.attachments import read_file


@pytest.mark.parametrize(
    ("text", "is_table"),
    [
        ("Site\tStaff\nOslo\t12\nBergen\t40\n", True),
        ("\tStaff\nOslo\t12\nBergen\t40\n", True),
        ("\tDear Bo, thank you.\nIt was good, and long.\nYours, Ida\n", False),
    ],
)
def test_a_text_file_is_a_table_if_tabs_separate_its_cells(text, is_table):
    assert bool(read_file("F1", "a.txt", "", text.encode()).tables) == is_table
