import csv
import io
import re
from datetime import date
from decimal import Decimal

import pytest
from PIL import Image

from graphs.attachments import table_at
from graphs.errors import Failure
from graphs.reading.sheets.table import table_name, unpack
from graphs.tools.tables.catalogue import MAX_ROWS, lay_out
from graphs.tools.tables.results import as_chart, as_csv, as_markdown, explain, in_words
from tests.graphs.tools.tables.asking import Cell, query, read, workbook

TABLES = {
    "sales": "Sales,,,\n,,,\nDate,Region,Zip,Amount\n1/5/2026,North,01067,$0.10\n"
    '1/12/2026,South,20095,"$1,200.00"\n2/3/2026,North,01067,$0.20\nTotal,,,"$1,200.30"\n',
    "regions": "Region;Lead;Since\nNorth;=cmd();31.01.2020\nSouth;Bo;01.02.2021\n",
}


def test_it_groups_joins_and_keeps_decimals_dates_and_codes_exact():
    result = query(
        TABLES,
        "SELECT Region, min(Zip), min(Date), min(Since), sum(Amount) AS total "
        "FROM sales JOIN regions USING (Region) GROUP BY ALL ORDER BY total LIMIT 1;",
    )
    assert result.rows == [("North", "01067", date(2026, 1, 5), date(2020, 1, 31), Decimal("0.3"))]
    assert (result.tables, result.units) == (["sales", "regions"], ["", "", "", "", "$"])
    assert result.notes == ["sales.csv: Left out 1 total row: row 7 (“Total”)."]
    assert [each.rows[0][2] for each in result.differences] == [date(2026, 3, 2)]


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
        query(TABLES, sql)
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
    result = query({"t": "x\n1.01\n1.02\n"}, f"SELECT {selected} FROM t;", "Pacific/Auckland")
    assert as_markdown(result, result.rows, 10, 1000)[0].endswith(f"\n| {shown} |")


def test_a_mistake_is_named_and_a_long_result_is_cut():
    with pytest.raises(Failure, match="Amount"):
        query(TABLES, "SELECT Amont FROM sales")
    result = query(TABLES, "SELECT * FROM range(1000000000000)")
    assert (len(result.rows), result.rows.is_cut) == (MAX_ROWS, True)


def test_text_stays_text_in_a_file_and_in_a_table():
    result = query(TABLES, "SELECT Lead AS \"@x\", -1.5, 1/3, 'a|b' FROM regions LIMIT 1")
    header, row = csv.reader(io.StringIO(as_csv(result).decode("utf-8-sig")))
    assert (header[0], row) == ("'@x", ["'=cmd()", "-1.5", "0.333333333333333", "a|b"])
    assert as_markdown(result, result.rows, 10, 1000)[0].endswith("| a\\|b |")


def test_a_chart_is_drawn_or_refused_with_the_reason():
    result = query(TABLES, "SELECT '$' || Region || '_{$', sum(Amount) FROM sales GROUP BY 1")
    assert Image.open(io.BytesIO(as_chart(result, "bar", ""))).format == "PNG"
    with pytest.raises(Failure, match="one row for each name"):
        as_chart(query(TABLES, "SELECT Region, Amount FROM sales"), "line", "")


def test_a_table_is_named_after_its_file(tmp_path):
    assert [table_name("Q1 Sales (2)"), table_name("2026", "Köln")] == ["q1_sales_2", "t_2026_köln"]
    rows = [["Item", "Cost"], ["Pen", 2]]
    files = [
        read("Item,Cost\nPen,2", "a"),
        read(workbook(rows), "a"),
        read(workbook(**{"Q 1": rows, "Q 2": rows}), "b"),
    ]
    names = lay_out({file.name: unpack(file.tables) for file in files}, tmp_path)
    assert list(names) == ["a_csv", "a_xlsx", "b_q_1", "b_q_2"]


def test_a_correction_replaces_a_table_whose_name_has_its_files_suffix(tmp_path):
    files = [read("Item,Cost\nPen,2\nInk,3", "a"), read(workbook([["Item"], ["Pen"]]), "a")]
    correction = ("a.csv", table_at(files[0], "a_csv", "", "A1:B2", 1, []))
    sources = lay_out({file.name: unpack(file.tables) for file in files}, tmp_path, [correction])
    assert (list(sources), sources["a_csv"].table.size) == (["a_csv", "a_xlsx"], 1)


ORDERS = (
    "Order,Day,Status,Price,Discount,Rate\n"
    "A,2026-01-13,paid,100,10,2\nB,,,200,,\nC,2026-02-14,cancelled,50,5,2\nD,2026-02-15,paid,300,,1\n"
)


@pytest.mark.parametrize(
    ("sql", "usual", "said"),
    [
        ("SELECT sum(Price - Discount) FROM t", 635, "Discount is blank in rows 3, 5.*135 without"),
        ("SELECT sum(p - d) FROM (SELECT Price p, Discount d FROM t)", 635, "135 without"),
        ("SELECT sum(Price) FROM t WHERE Status != 'cancelled'", 600, "400 without"),
        ("SELECT sum(Price) FROM t WHERE lower(Status) NOT IN ('cancelled')", 600, "400 without"),
        ("SELECT sum(Price) FROM t WHERE Status NOT ILIKE 'canc%'", 600, "400 without"),
        ("SELECT sum(Price) FROM t WHERE Discount < 8", 50, "550 with them"),
        ("SELECT sum(Price) FROM t WHERE month(Day) = 2", 350, "Day is blank in row 3.*550 with"),
        ("SELECT sum(Price * Rate) FROM t", 600, "Rate is blank in row 3. The result is without"),
        ("SELECT sum(Price) FROM t JOIN (SELECT 'paid' Status) USING (Status)", 400, "650 with"),
        ("SELECT sum(Price) FROM t WHERE Status = 'paid'", 400, "^$"),
        ("SELECT sum(Rate) FROM t", 5, "Rate is blank in row 3"),
        ("SELECT sum(Price) FROM t WHERE Discount > 8", 100, "^$"),
        ("SELECT count(*) FROM t WHERE NOT Status IS NULL", 3, "^$"),
        ("SELECT avg(Discount) + 1 FROM t", 8.5, "^$"),
        ("SELECT sum(Price - coalesce(Discount, 0)) FROM t", 635, "^$"),
    ],
)
def test_no_row_vanishes_through_a_blank_unnoticed(sql, usual, said):
    result = query(ORDERS, sql)
    assert result.rows == [(usual,)]
    assert re.search(said, " ".join(explain(result, each) for each in result.differences))


def test_the_order_of_dates_comes_from_the_whole_table_or_both_are_given():
    sql = "SELECT month(min(Due)) FROM t"
    proven = query("Due,Paid\n1/5/2026,28/02/2026\n2/6/2026,1/3/2026", sql)
    assert (proven.rows, proven.differences) == ([(5,)], [])
    for zone, months in [("Europe/London", [5, 1]), ("America/Chicago", [1, 5])]:
        result = query("Due,Cost\n1/5/2026,3\n2/6/2026,4", sql, zone)
        assert [result.rows[0][0], result.differences[0].rows[0][0]] == months
    assert not query("Due,Cost\n1/5/2026,3\n2/6/2026,4", "SELECT year(min(Due)) FROM t").differences


def test_a_broken_cell_is_named_only_where_it_could_change_the_result():
    text = (
        "Item,Cost,Due\nRent,900,2027-01-05\nPower,#N/A,TBD\n"
        "Post,45,2027-02-01\nTea,soon,2027-01-09"
    )
    result = query(text, "SELECT sum(Cost), max(Due) - min(Due) FROM t")
    assert result.rows == [(945, 27)]
    assert [explain(result, each) for each in result.differences] == [
        "Cost has no usable value in B3 (#N/A), B5 (soon). The result is incomplete.",
        "Due has no usable value in C3 (TBD). The result is incomplete.",
    ]
    assert not query(text, "SELECT sum(Cost) FROM t WHERE Item = 'Rent'").differences


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("Trip,Cost\na,$5\nb,€7\nc,$1", "$€"),
        ("Trip,Currency,Cost\na,USD,5\nb,EUR,7\nc,USD,1", ["USD", "EUR"]),
    ],
)
def test_currencies_are_not_added_unless_the_query_deals_with_them(text, units):
    result = query(text, "SELECT sum(Cost) FROM t")
    assert result.rows == [(6, units[0]), (7, units[1])]
    rate = f"""if("{result.columns[-1]}" = '{units[1]}', 2, 1)"""
    assert query(text, f"SELECT sum(Cost * {rate}) FROM t").rows == [(20,)]


def test_two_columns_of_amounts_are_each_kept_to_their_own_currencies():
    sql = "SELECT sum(Debit), sum(Credit) FROM t"
    ledger = query("Item,Debit,Credit\na,$5,\nb,€7,\nc,,$1\nd,,€2", sql)
    assert ledger.rows == [(5, 1, "$"), (7, 2, "€")]
    with pytest.raises(Failure, match='group by "Debit unit" and "Credit unit"'):
        query("Item,Debit,Credit\na,$5,£4\nb,€7,£6\nc,$1,€2", sql)


def test_currencies_are_not_added_in_columns_that_a_pattern_picks():
    result = query("Trip,Cost\na,$5\nb,€7\nc,$1", "SELECT sum(COLUMNS('Cost$')) FROM t")
    assert result.rows == [(6, "$"), (7, "€")]


def test_a_comma_in_a_name_stays_a_comma():
    result = query('Firm,Cost\n"Elm, Ltd",5\nOak,7', "FROM t")
    assert in_words(result, result.rows) == "Elm, Ltd 5; Oak 7"


def test_one_cells_currency_sign_does_not_overrule_the_column_of_currencies():
    text = "Trip,Cost,Currency\na,£5,GBP\nb,7,EUR\nc,1,GBP"
    assert query(text, "SELECT sum(Cost) FROM t").rows == [(6, "GBP"), (7, "EUR")]
    result = query(text, "SELECT sum(Cost) FROM t WHERE Currency = 'EUR'")
    assert in_words(result, result.rows) == "7"


def test_an_outer_join_says_what_it_took_for_a_missing_figure():
    tables = {"spent": "Kind,Cost\nTea,9\nTaxi,7", "caps": "Kind,Cap\nTea,5\nPost,1"}
    result = query(tables, "SELECT Cost - Cap FROM spent LEFT JOIN caps USING (Kind) ORDER BY Cost")
    assert "7; 4 if what they lack counts as nothing" in explain(result, result.differences[0])


def test_a_count_of_amounts_is_no_amount():
    result = query("Trip,Cost\na,$5\nb,€7\nc,$2", "SELECT count(*), sum(Cost) FROM t")
    assert in_words(result, result.rows) == "2 $7; 1 €7"


def test_a_dash_is_in_doubt_only_where_it_is_not_added():
    text = "Item,Jan,Feb\na,4,1\nb, $-  ,2\nc,8,3\nd,3,4"
    result = query(text, "SELECT Item, sum(Jan), sum(Jan + Feb) FROM t GROUP BY 1 ORDER BY 1")
    assert (result.rows[1], result.differences) == (("b", None, 2), [])
    result = query(text, "SELECT avg(Jan) FROM t")
    assert [result.rows, result.differences[0].rows] == [[(5,)], [(3.75,)]]


def test_a_date_that_has_lost_its_format_is_still_a_date():
    rows = [["Day", "Cost"], [date(2026, 3, 2), 1], [46105, 2], ["9 Mar 2026", 4]]
    result = query(workbook(rows), "SELECT max(Day) FROM t")
    assert (result.rows, result.differences) == ([(date(2026, 3, 24),)], [])


def test_a_broken_cell_may_be_the_one_that_a_condition_looks_for():
    text = "Item,Centre,Cost\na,4100,5\nb,#N/A,7\nc,4200,9"
    for wanted in ("= 4200", "IN ('4200')", "BETWEEN 4150 AND 4250"):
        result = query(text, f"SELECT sum(Cost) FROM t WHERE Centre {wanted}")
        assert [each.usual for each in result.differences] == ["incomplete"]


def test_cells_that_a_stray_separator_has_shifted_are_not_added_or_missed_in_silence():
    text = "Item;Centre;Cost;State\nInk;4100;5;paid\nPens; red;4200;7;paid\nTea;4200;9;paid"
    for where, total in [("true", 14), ("Centre = 4200", 9), ("State = 'paid'", 14)]:
        result = query(text, f"SELECT sum(Cost) FROM t WHERE {where}")
        assert (result.rows, result.differences[0].usual) == ([(total,)], "incomplete")


def test_whole_amounts_away_from_the_column_of_currencies_are_not_added_across_them():
    text = "Qty,Line total,Item,Ccy\n2,90,a,GBP\n1,40,b,EUR\n4,5,c,GBP"
    assert query(text, 'SELECT sum("Line total") FROM t').rows == [(95, "GBP"), (40, "EUR")]
    assert query(text, "SELECT sum(Qty) FROM t").rows == [(7,)]


def test_two_doubts_are_also_read_together():
    rows = [["Region", "Item", "Cost"], ["North", "a", 1], [None, "b", 20], [None, "c", 300]]
    rows += [["South", "d", 4000], ["north", "e", Cell(50000, font_strikeout=True)]]
    book = workbook(rows, lambda sheet: sheet.set_row(1, options={"hidden": True}))
    result = query(book, "SELECT sum(Cost) FROM t")
    assert [each.rows for each in result.differences] == [[(4320,)], [(54321,)], [(54320,)]]
    assert explain(result, result.differences[-1]) == (
        "It is 54320 for the rows shown and with row 6."
    )


def test_a_formulas_empty_result_is_no_missing_figure():
    rows = [["Day", "Hours"], *([day, 7] for day in "abcd"), ["e", Cell('=IF(1,"",2)', " ")]]
    assert not query(workbook(rows), "SELECT sum(Hours) FROM t").differences
