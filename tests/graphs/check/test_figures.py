import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.check.figures import missing_figures


@pytest.mark.parametrize(
    ("source", "found", "missing"),
    [
        ("1,200 adults", ["1200", "1.2 thousand", "1.2k", "1.200", "1 200"], ["1,300", "1.2"]),
        ("6,318,000 visitors", ["6.3 million", "6.318m", "631.8万"], ["6.3 billion", "6,319,000"]),
        ("86,700 people", ["nearly 87,000", "about 90,000"], ["87,000", "86,701"]),
        ("€22.3bn", ["22.3 billion", "€22.3B", "223亿"], ["22.3 million", "22.3"]),
        ("2.5 mg", ["2.50", "2,5"], ["25", "3"]),
        ("1.250.000 und 4,7 Prozent", ["1.25 million", "4.7%"], ["47"]),
        ("fourteen days, Twenty-five seats, two million", ["14", "25", "2,000,000"], ["4", "20"]),
        ("on 31 March 1889", ["1889-03-31", "1889年3月31日"], ["1898", "30"]),
        (
            "人口为1.2万人",
            ["12,000", "１２０００", "一万二千", "一万二"],
            ["1.3万", "12万", "一万三千"],
        ),
        ("二〇二一年五月增长百分之十五", ["2021年5月", "15%"], ["6", "2012"]),
        ("高さは６３４メートル、11万2000台", ["634", "112,000"], ["643"]),
        ("Version 3.12.1", ["3.12.1"], ["3.12.2"]),
        ("| Sales (€ million) |\n| 6,854 |", ["€6,854 million", "6.9bn"], ["6,854 billion"]),
        ("EUR ~~4,800~~ 4,350", ["4,350"], ["4,800"]),
        ("See note [7] at https://example.org/42", [], ["7", "42"]),
    ],
)
def test_a_figure_is_found_however_it_is_written(source, found, missing):
    assert missing_figures("; ".join([*found, *missing]), ["Tea.", source]) == missing


def test_small_words_names_and_citations_need_no_source():
    assert missing_figures("Three tips on CO2, GPT-4 and 3D in May [2]. 这是一个例子。", []) == []


def test_each_is_named_once_and_in_order():
    assert missing_figures("At 10:00 it was USD40, then 9, then 40.", []) == ["10", "40", "9"]


@given(st.integers(0, 10**11), st.integers(0, 10**11))
def test_whole_numbers_agree_only_with_themselves(claimed, stated):
    missing = missing_figures(f"It holds {claimed} shares.", [f"It holds {stated:,} shares."])
    assert missing == ([] if claimed == stated else [str(claimed)])


PIECES = [*"0019.,-/' %$万亿一十百余月٣²½İſKkm", "May ", " million", "twenty", "two", "about "]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text())
def test_any_text_gives_its_own_figures(text):
    standing = text.replace("~~", "")
    assert missing_figures(standing, [standing]) == []
