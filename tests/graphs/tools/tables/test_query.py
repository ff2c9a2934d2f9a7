import csv
import io
from datetime import date
from decimal import Decimal

import pytest
from PIL import Image

from graphs.errors import Failure
from graphs.tools.tables.catalogue import Sheet, by_name, table_name
from graphs.tools.tables.query import MAX_ROWS, run_query
from graphs.tools.tables.results import as_chart, as_csv, as_markdown

TABLES = {
    "sales": "Sales,,,\n,,,\nDate,Region,Zip,Amount\n1/5/2026,North,01067,$0.10\n"
    '1/12/2026,South,20095,"$1,200.00"\n2/3/2026,North,01067,$0.20\nTotal,,,"$1,200.30"\n',
    "regions": "Region;Lead;Since\nNorth;=cmd();31.01.2020\nSouth;Bo;01.02.2021\n",
}


def test_it_groups_joins_and_keeps_decimals_dates_and_codes_exact():
    result = run_query(
        TABLES,
        "SELECT Region, min(Zip), min(Date), min(Since), sum(Amount) AS total "
        "FROM sales JOIN regions USING (Region) GROUP BY ALL ORDER BY total LIMIT 1;",
    )
    assert result.rows == [("North", "01067", date(2026, 1, 5), date(2020, 1, 31), Decimal("0.3"))]
    assert (result.tables, result.units) == (["sales", "regions"], {"Amount": "$"})
    assert result.notes == [
        "Left out 1 total row: line 7.",
        "Date could be read two ways. I put the month first: 1/5/2026 is 2026-01-05.",
    ]


@pytest.mark.parametrize(
    "sql",
    [
        "DROP TABLE sales",
        "SELECT 1; SELECT 2",
        "COPY sales TO 'out.csv'",
        "ATTACH 'other.db'",
        "SET enable_external_access = true",
        "SELECT * FROM 'secret.csv'",
        "SELECT * FROM read_text('secret.csv')",
        "SELECT * FROM duckdb_settings()",
        "SELECT * FROM query('SELECT 1')",
        'SELECT * FROM (WITH "secret.csv" AS (SELECT 1) SELECT 1), "secret.csv"',
    ],
)
def test_it_reaches_nothing_but_the_tables(sql, tmp_path):
    (tmp_path / "secret.csv").write_text("a\n1\n")
    with pytest.raises(Failure):
        run_query(TABLES, sql)
    assert [path.name for path in tmp_path.iterdir()] == ["secret.csv"]


@pytest.mark.parametrize(
    ("selected", "shown"),
    [
        ("median(x)", "1.0150"),
        ("percentile_cont(0.25) WITHIN GROUP (ORDER BY x)", "1.0125"),
        ("sum(x) / 0", ""),
        ("age(DATE '2026-03-09', DATE '2026-01-05')", "2 months 4 days"),
        ("list(x ORDER BY x)", "[1.01, 1.02]"),
        ("TIMESTAMPTZ '2026-12-25 20:00:00Z'::DATE", "2026-12-26"),
    ],
)
def test_a_value_is_shown_as_it_is(selected, shown):
    result = run_query({"t": "x\n1.01\n1.02\n"}, f"SELECT {selected} FROM t;", "Pacific/Auckland")
    assert as_markdown(result, 10, 1000)[0].endswith(f"\n| {shown} |")


def test_a_mistake_is_named_and_a_long_result_is_cut():
    with pytest.raises(Failure, match="Amount"):
        run_query(TABLES, "SELECT Amont FROM sales")
    result = run_query(TABLES, "SELECT * FROM range(1000000000000)")
    assert (len(result.rows), result.is_cut) == (MAX_ROWS, True)


def test_odd_cells_are_named_and_mixed_units_are_not_added():
    text = "n,Cost\n1,$5\n2,€5\n3,$1\nsoon,$2\n"
    result = run_query({"t": text}, "SELECT sum(n), typeof(min(Cost)) FROM t")
    assert result.rows == [(6, "VARCHAR")]
    assert "“soon”" in result.notes[0]
    assert "mixes units" in result.notes[1]


def test_text_stays_text_in_a_file_and_in_a_table():
    result = run_query(TABLES, "SELECT Lead AS \"@x\", -1.5, 1/3, 'a|b' FROM regions LIMIT 1")
    header, row = csv.reader(io.StringIO(as_csv(result).decode("utf-8-sig")))
    assert (header[0], row) == ("'@x", ["'=cmd()", "-1.5", "0.333333333333333", "a|b"])
    assert as_markdown(result, 10, 1000)[0].endswith("| a\\|b |")


def test_a_chart_is_drawn_or_refused_with_the_reason():
    result = run_query(TABLES, "SELECT '$' || Region || '_{$', sum(Amount) FROM sales GROUP BY 1")
    assert Image.open(io.BytesIO(as_chart(result, "bar", ""))).format == "PNG"
    with pytest.raises(Failure, match="one row for each name"):
        as_chart(run_query(TABLES, "SELECT Region, Amount FROM sales"), "line", "")


def test_a_table_is_named_after_its_file():
    assert [table_name("Q1 Sales (2)"), table_name("2026", "Köln")] == ["q1_sales_2", "t_2026_köln"]
    sheets = [("a.csv", ""), ("a.xlsx", "One"), ("b.xlsx", "Q 1"), ("b.xlsx", "Q 2")]
    assert list(by_name([Sheet(*each, "") for each in sheets])) == [
        "a_csv",
        "a_xlsx",
        "b_q_1",
        "b_q_2",
    ]


def test_a_word_among_dates_is_left_out_and_named():
    text = "Task,Due\na,TBD\nb,2027-01-05\nc,2027-02-01\nd,2027-01-09\n"
    result = run_query({"t": text}, "SELECT max(Due) - min(Due) FROM t")
    assert (result.rows, result.notes) == ([(27,)], ["Left out 1 unreadable cell of Due: “TBD”."])
