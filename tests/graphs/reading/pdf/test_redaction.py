"""What a page hides is not read."""

import pytest

from tests.graphs.reading.files import text
from tests.graphs.reading.pdf.pages import read

OFFER = text(50, 100, "Pay $41,000 now.", font="mono")  # the figure is from 74 to 116
BOX = "74 689 42 12 re f\n"
PLACE = [74, 689, 116, 701]


@pytest.mark.parametrize(
    ("page", "annotation"),
    [
        (OFFER + BOX, None),
        (BOX + OFFER, None),
        (OFFER + "0.4 g " + BOX, None),
        (OFFER + "12 w 74 695 m 116 695 l S", None),
        (OFFER + "q 42 0 0 12 74 689 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI Q", None),
        (OFFER, {"Subtype": "/Redact", "Rect": PLACE}),
        (OFFER, {"Subtype": "/Square", "Rect": PLACE, "IC": [0, 0, 0]}),
        (  # a scan in which it was blacked out, over the words that OCR read before
            "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID FF> EI Q "
            "q 42 0 0 12 74 689 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI Q 3 Tr " + OFFER,
            None,
        ),
        ("0 1 -1 0 792 0 cm " + OFFER + BOX, None),
    ],
)
def test_text_under_a_box_reads_as_redacted(page, annotation):
    assert read(page, annotations=[annotation] if annotation else []) == "Pay [redacted] now."


@pytest.mark.parametrize(
    "page",
    [
        "40 680 200 30 re f 1 g " + OFFER,
        "0.2 0.4 0.8 rg 40 680 200 30 re f 0 g " + OFFER,
        OFFER + "72 687 46 16 re S",
        OFFER + "q 0 0 9 9 re W n 0 0 612 792 re f Q",
    ],
)
def test_text_that_can_be_seen_is_no_redaction(page):
    assert read(page) == "Pay $41,000 now."
