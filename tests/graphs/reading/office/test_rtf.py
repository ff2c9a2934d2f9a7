from hypothesis import given
from hypothesis import strategies as st

from graphs.reading.office.rtf import read_rtf

RTF = r"{ } \par \cell \row \u-3 \'e9 \* \bin4 \cf9 \f7 \ x"


@given(st.lists(st.sampled_from(RTF.split())))
def test_no_tangle_of_rtf_breaks_its_reader(pieces):
    assert "first" in read_rtf(rf"{{\rtf1 first\par {' '.join(pieces)}".encode()).text


def test_the_fallback_of_a_unicode_letter_is_counted_in_bytes():
    assert read_rtf(rb"{\rtf1\ansicpg936\uc2 \u20215\'bc\'db150}").text == "价150"
