from datetime import timedelta

import pytest

from graphs.reading.sheets.number_formats import shown


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1200, "General", "1200"),
        (0.1255, "0.0%", "12.6%"),
        (15, '0"%"', "15%"),
        (1234.5, "#,##0.00 [$€-407]", "1,234.50 €"),
        (-1200, '"$"#,##0_);[Red]("$"#,##0)', "-$1,200"),
        (-5, "0;[Red]0", "-5"),
        (-5, "0.0;-0.0", "-5.0"),
        (0, '_(* #,##0_);_(* (#,##0);_(* "-"??_);_(@_)', "-"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (2500, '[>=1000000]0.0,,"M";[>=1000]0.0,"k";0', "2.5k"),
        (501, "00000", "00501"),
        (5551234, "000-0000", "555-1234"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5, "# ?/?", "1.5"),
        (1, '"Yes";;"No"', "Yes"),
        (7, ";;;", ""),
        (46023, "mmm yy", "2026-01"),
        (timedelta(hours=37.5), "[h]:mm", "37:30:00"),
    ],
)
def test_a_number_is_written_in_its_format(value, form, text):
    assert shown(value, form) == text
