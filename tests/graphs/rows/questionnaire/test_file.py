import csv
import io
import random
import zipfile

import docx
import openpyxl
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from graphs.errors import Failure
from graphs.rows.questionnaire.file import fill_in, guess_layout, list_questions, sketch_file
from graphs.rows.questionnaire.grid import FormAnswer, Reference
from graphs.rows.questionnaire.layout import Layout, TableLayout, choice_among

LINK = "https://wiki.example/security.pdf#page=4"
PAGE = Reference("Security, page 4", LINK, "=All data is encrypted.")
YES = FormAnswer("answered", "yes", "With AES-256.", [PAGE])


def workbook():
    book = xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True})
    sheet, lists = book.add_worksheet("Security"), book.add_worksheet("Bob's lists")
    bold = book.add_format({"bold": True, "bg_color": "#DDEEFF", "border": 1})
    plain = book.add_format({"text_wrap": True, "border": 1, "valign": "top"})
    sheet.merge_range("A1:D1", "Vendor questionnaire", bold)
    sheet.write_row("A3", ["No.", "Question", "Response", "Comments"], bold)
    sheet.merge_range("A4:D4", "Data", bold)
    sheet.write_row("A5", ["1.1", "Is data encrypted at rest?", "", ""], plain)
    sheet.write_row("A6", ["1.2", "Do you keep backups?", "No", "Ours"], plain)
    sheet.write("B7", "Access", bold)
    sheet.write_row("A8", ["2.1", "How often are rights reviewed?"], plain)
    sheet.write_row("A9", ["2.2", "How mature is the process?"], plain)
    sheet.write_row("A10", ["2.3", "Describe your password rules."], plain)
    sheet.write("B11", "Number of noes")
    sheet.write_formula("C11", '=COUNTIF(C5:C10,"No")', None, 1)
    sheet.set_column("B:B", 40)
    sheet.set_column("E:XFD", None, None, {"hidden": True})
    lists.write_column("A1", ["Monthly", "Yearly"])
    lists.write_column("B1", [1, 2, 3])
    lists.hide()
    book.define_name("Levels", "='Bob''s lists'!$B$1:$B$3")
    sheet.data_validation("C5:C6", {"validate": "list", "source": ["Yes", "No", "N/A"]})
    sheet.data_validation("C8", {"validate": "list", "source": "='Bob''s lists'!$A:$A"})
    sheet.data_validation("C9", {"validate": "list", "source": "=Levels"})
    sheet.write_comment("B5", "Disks and backups")
    chart = book.add_chart({"type": "bar"})
    chart.add_series({"values": "=Security!$C$11:$C$11"})
    sheet.insert_chart("A14", chart)
    Image.new("RGB", (8, 8), "red").save(logo := io.BytesIO(), "png")
    sheet.insert_image("D1", "logo.png", {"image_data": logo})
    book.close()
    return data.getvalue()


def word_file():
    document = docx.Document()
    document.add_heading("Security", 1)
    table = document.add_table(6, 2, "Table Grid")
    texts = ["Question", "Data", "Is data encrypted?", "Any breach?", "Who audits?", "Where?"]
    for row, text in zip(table.rows, texts, strict=True):
        row.cells[0].text = text
    table.cell(0, 1).text, table.cell(3, 1).text = "Answer", "☐ Yes ☐ No"
    table.cell(5, 1).text = "Leeds"
    table.cell(1, 0).merge(table.cell(1, 1))
    table.cell(2, 1).paragraphs[0]._p.append(
        parse_xml(
            f"<w:sdt {nsdecls('w')}><w:sdtPr><w:showingPlcHdr/><w:dropDownList>"
            '<w:listItem w:displayText="Choose" w:value=""/><w:listItem w:value="Yes"/>'
            '<w:listItem w:displayText="No" w:value="n"/></w:dropDownList></w:sdtPr>'
            "<w:sdtContent><w:r><w:t>Choose</w:t></w:r></w:sdtContent></w:sdt>"
        )
    )
    document.save(data := io.BytesIO())
    return data.getvalue()


def questions(name, data, column=""):
    return list_questions(name, data, guess_layout(name, data, column))


def filled(name, data, replies):
    return fill_in(name, data, guess_layout(name, data), replies)


def test_a_workbook_gives_its_questions_sections_answers_and_choices():
    found = questions("q.xlsx", workbook())
    assert [(q.id, q.section, q.answer, q.choices) for q in found] == [
        ("Security!C5", "Data", "", ("Yes", "No", "N/A")),
        ("Security!C6", "Data", "No", ("Yes", "No", "N/A")),
        ("Security!C8", "Access", "", ("Monthly", "Yearly")),
        ("Security!C9", "Access", "", ("1", "2", "3")),
        ("Security!C10", "Access", "", ()),
    ]
    assert found[0].details == "No.: 1.1"
    assert "Row 8: A: 2.1 | B: How often are rights reviewed? | C: (list: Monthly/Yearly)" in (
        sketch_file("q.xlsx", workbook())
    )


@pytest.mark.parametrize(
    "source", ["Levels", 'INDIRECT("Levels")', "OFFSET('Bob''s lists'!$B$1,0,0,COUNT(B:B),1)"]
)
def test_a_list_in_excels_newer_markup_is_read_and_kept(source):
    extension = (
        '<extLst><ext xmlns:x14="urn:x14" xmlns:xm="urn:xm"><x14:dataValidations>'
        f'<x14:dataValidation type="list"><x14:formula1><xm:f>{source}</xm:f></x14:formula1>'
        "<xm:sqref>C10</xm:sqref></x14:dataValidation></x14:dataValidations></ext></extLst>"
    )
    plain = zipfile.ZipFile(io.BytesIO(workbook()))
    with zipfile.ZipFile(data := io.BytesIO(), "w") as package:
        for part in plain.namelist():
            ending = f"{extension if 'sheet1' in part else ''}</worksheet>".encode()
            package.writestr(part, plain.read(part).replace(b"</worksheet>", ending))
    result = filled("q.xlsx", data.getvalue(), {"Security!C10": FormAnswer("answered", "3")})
    last = questions("q.xlsx", result)[-1]
    assert (last.answer, last.choices) == ("3", ("1", "2", "3"))


def test_a_filled_workbook_keeps_all_that_it_had():
    data = workbook()
    replies = {
        "Security!C5": YES,
        "Security!C6": YES,
        "Security!C8": FormAnswer("answered", "Quarterly"),
        "Security!C9": FormAnswer("partly", "2"),
        "Security!C10": FormAnswer(
            "answered", "=1+1\0 _x000A_", references=[Reference("", "file:///a", "")]
        ),
    }
    result = filled("q.xlsx", data, replies)
    before, after = (zipfile.ZipFile(io.BytesIO(each)) for each in (data, result))
    assert {part for part in before.namelist() if before.read(part) != after.read(part)} == {
        "xl/workbook.xml",
        "xl/worksheets/sheet1.xml",
        "xl/worksheets/_rels/sheet1.xml.rels",
    }
    sheet = openpyxl.load_workbook(io.BytesIO(result))["Security"]
    row = [cell.value for cell in sheet[5]][2:]
    assert row == ["Yes", "With AES-256.", "Answered", PAGE.source, LINK, PAGE.quote]
    assert (sheet["G5"].hyperlink.target, sheet["G10"].hyperlink) == (LINK, None)
    assert [sheet[cell].value for cell in ("C6", "E6", "C8", "C9")] == ["No", None, None, 2]
    assert (sheet["D8"].value, sheet["E8"].value) == (
        None,
        "Left open, as no choice fits: Quarterly",
    )
    assert [sheet[cell].data_type for cell in ("H5", "C10", "C11")] == ["s", "s", "f"]
    assert sheet["C5"].border.left.style and sheet["E3"].font.b
    assert not sheet.column_dimensions["E"].hidden and sheet.column_dimensions["I"].hidden
    assert len(sheet.data_validations.dataValidation) == 3
    assert openpyxl.load_workbook(io.BytesIO(result), data_only=True).active["C11"].value == 1


@pytest.mark.parametrize(
    ("name", "make", "id"),
    [
        ("q.xlsx", workbook, "Security!C5"),
        ("q.docx", word_file, "Table 1!B3"),
        ("q.csv", lambda: b"Question\nIs data encrypted, at rest?\n", "Table 1!B2"),
    ],
)
def test_a_filled_file_can_be_filled_again(name, make, id):
    once = filled(name, make(), {id: YES})
    twice = filled(name, once, {id: FormAnswer("answered", "No", replaces=True)})
    assert {q.id: q.answer for q in questions(name, twice)}[id] == "No"
    assert sketch_file(name, twice).count("Answer status") == 1
    assert "Security, page 4" not in sketch_file(name, twice)


def test_a_word_table_takes_choices_ticks_and_text():
    data = word_file()
    assert [(q.row, q.section, q.answer, q.choices) for q in questions("q.docx", data)] == [
        (3, "Data", "", ("Yes", "No")),
        (4, "Data", "", ("Yes", "No")),
        (5, "Data", "", ()),
        (6, "Data", "Leeds", ()),
    ]
    answers = {3: YES, 4: FormAnswer("answered", "No"), 5: FormAnswer("partly", "<BDO>"), 6: YES}
    result = filled("q.docx", data, {f"Table 1!B{row}": each for row, each in answers.items()})
    assert [q.answer for q in questions("q.docx", result)] == ["Yes", "No", "<BDO>", "Leeds"]
    note = docx.Document(io.BytesIO(result)).tables[0].cell(2, 2)
    assert note.text == f"Answered: With AES-256.\n{PAGE.source}\n“{PAGE.quote}”"
    assert note.paragraphs[1].hyperlinks[0].url == LINK


def test_each_source_in_a_word_table_links_to_itself():
    said, other = Reference("Alice", "", "We do."), Reference("Audit", "https://audit.example", "")
    references = [said, PAGE, PAGE._replace(source="Security, Keys"), other]
    result = filled(
        "q.docx", word_file(), {"Table 1!B5": FormAnswer("answered", "BDO", "", references)}
    )
    note = docx.Document(io.BytesIO(result)).tables[0].cell(4, 2)
    links = {link.text: link.url for line in note.paragraphs for link in line.hyperlinks}
    assert links == {PAGE.source: LINK, "Security, Keys": LINK, "Audit": other.link}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_csv_keeps_its_cells_encoding_and_separator(encoding, separator):
    chance = random.Random(encoding + separator)
    words = ["données", "sécurité", "été", 'les "clés"', "a\nb", "où, ça", "protégées"]
    rows = [["Réf", "Question", "Réponse"]]
    rows += [[f"00{n}", " ".join(chance.choices(words, k=6)) + " ?", ""] for n in range(20)]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    data = text.getvalue().encode(encoding)
    result = filled(
        "q.csv",
        data,
        {"Table 1!C2": FormAnswer("answered", "=Déjà", references=[Reference("", "", "@x")])},
    )
    assert result.startswith(data[:12]) and result.decode(encoding).endswith("\r\n")
    got = list(csv.reader(io.StringIO(result.decode(encoding), newline=""), delimiter=separator))
    assert [row[:2] for row in got] == [row[:2] for row in rows]
    assert got[1][2:] == ["'=Déjà", "Answered", "", "", "'@x"]


def test_a_named_column_holds_the_questions_or_takes_the_answers():
    data = b"Item,Thing,Us,Them\n1,Encryption at rest,,\n2,Backups,,\n"
    assert [q.id for q in questions("q.csv", data, "thing")] == ["Table 1!C2", "Table 1!C3"]
    assert [q.id for q in questions("q.csv", data, "Them")] == ["Table 1!D2", "Table 1!D3"]
    with pytest.raises(Failure, match=r"no column “Other”.*“Thing”"):
        guess_layout("q.csv", data, "Other")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"table": "Other"}, "no sheet or table “Other”"),
        ({"answer_column": "B"}, "two jobs"),
        ({"question_column": "Z"}, "no column “Z”"),
        ({"header_row": 99}, "no questions below row 99"),
    ],
)
def test_a_layout_that_does_not_fit_is_refused(change, message):
    table = TableLayout(**{"table": "Security", "header_row": 3, "question_column": "B"} | change)
    with pytest.raises(Failure, match=message):
        list_questions("q.xlsx", workbook(), Layout(tables=[table]))


def test_a_file_that_cannot_be_written_is_refused():
    with pytest.raises(Failure, match=r"Save it as \.xlsx, \.csv or \.docx"):
        sketch_file("q.pdf", b"%PDF-1.4")


def test_a_row_grows_to_show_its_answer_unless_its_height_was_set():
    book = openpyxl.Workbook()
    for row in (["Question", "Answer"], ["Why?"], ["How?"]):
        book.active.append(row)
    for cell in ("B2", "B3"):
        book.active[cell].alignment = openpyxl.styles.Alignment(wrap_text=True)
    book.active.row_dimensions[3].height = 20
    book.save(data := io.BytesIO())
    replies = {f"Sheet!B{row}": FormAnswer("answered", "Because " * 4) for row in (2, 3)}
    layout = guess_layout("a.xlsx", data.getvalue())
    filled = fill_in("a.xlsx", data.getvalue(), layout, replies)
    heights = openpyxl.load_workbook(io.BytesIO(filled)).active.row_dimensions
    assert (heights[2].height, heights[3].height) == (60, 20)


def sheet_of(rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for row, format in enumerate(formats, 2):
        book.active.cell(row, 2).number_format = format
    book.save(data := io.BytesIO())
    return data.getvalue()


def values_after(data, replies):
    rows = openpyxl.load_workbook(io.BytesIO(filled("q.xlsx", data, replies))).active.values
    return list(rows)[1:]


@pytest.mark.parametrize(
    ("format", "kept"),
    [("General", 99.5), ('"$"#,##0.00', 99.5), *((f, "99.5") for f in ("0", "0%", "d-mmm", "@"))],
)
def test_a_cells_format_never_changes_what_a_figure_says(format, kept):
    data = sheet_of([["Question", "Answer"], ["Uptime?"]], [format])
    assert values_after(data, {"Sheet!B2": FormAnswer("answered", "99.5")})[0][1] == kept


def test_a_prompt_in_a_cell_is_no_answer():
    prompts = ["Please select", "-- Select --", "<enter answer>", "____", "Yes / No", "Wählen"]
    answers = ["Select", "-", "[redacted]", "No"]
    data = sheet_of([["Question", "Answer"], *(["Why?", text] for text in prompts + answers)])
    layout = guess_layout("q.xlsx", data)
    layout.tables[0].placeholders = ["wählen"]
    assert [q.answer for q in list_questions("q.xlsx", data, layout)] == [""] * 6 + answers


def test_the_forms_own_cells_take_no_doubts_and_lose_nothing():
    rows = [["Audited?"], ["Insured?", "No", "Ours", "Open"], ["Tested?", "No", "Ours"], ["Why?"]]
    data = sheet_of([["Question", "Answer", "Comments", "Answer status"], *rows])
    replies = {
        "Sheet!B2": FormAnswer("not found", comment="The check did not confirm “Yes”."),
        "Sheet!B3": FormAnswer("not found", replaces=True),
        "Sheet!B4": FormAnswer("answered", "Yes", replaces=True),
    }
    doubted, kept, replaced, _ = (row[1:5] for row in values_after(data, replies))
    assert doubted == (None, None, None, "Not found: The check did not confirm “Yes”.")
    assert kept[:3] == ("No", "Ours", "Open")
    assert replaced == ("Yes", None, None, "Answered: This replaces “No” and “Ours”.")


def test_columns_for_yes_and_no_are_ticked():
    rows = [["Audited?"], ["Insured?", None, "x"], ["Tested?", "☐", "☐", "☐"]]
    data = sheet_of([["Question", "Yes", "No", "N/A", "Comments"], *rows])
    assert [(q.answer, q.choices) for q in questions("q.xlsx", data)] == [
        (answer, ("Yes", "No", "N/A")) for answer in ("", "No", "")
    ]
    replies = {f"Sheet!B{row}": FormAnswer("answered", "no", "Not yet.") for row in (2, 4)}
    assert [row[1:5] for row in values_after(data, replies)] == [
        (None, "X", None, "Not yet."),
        (None, "x", None, None),
        ("☐", "☒", "☐", "Not yet."),
    ]


def file_of(name, rows):
    if name == "q.xlsx":
        return sheet_of(rows)
    if name == "q.csv":
        return "".join(",".join(row) + "\n" for row in rows).encode()
    document = docx.Document()
    for row, texts in zip(document.add_table(len(rows), len(rows[0])).rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    document.save(data := io.BytesIO())
    return data.getvalue()


def rows_in(name, data):
    if name == "q.xlsx":
        rows = openpyxl.load_workbook(io.BytesIO(data)).active.values
        return [[value or "" for value in row] for row in rows]
    if name == "q.csv":
        return list(csv.reader(io.StringIO(data.decode())))
    table = docx.Document(io.BytesIO(data)).tables[0]
    return [[cell.text for cell in row.cells] for row in table.rows]


@pytest.mark.parametrize("name", ["q.docx", "q.xlsx", "q.csv"])
@pytest.mark.parametrize(
    "own",
    [
        {"Answer status": "Open", "Answer": ""},
        {"Answer": "", "Answer status": "Open"},
        {"Answer": "", "Answer status": "Not found"},
        {"Answer": "", "Answer status": "Open", "Source": "", "Link": "", "Quote": ""},
        {"Answer": "", "Answer status": "", "Source": "Ask Legal", "Link": "", "Quote": ""},
        {"Answer": "", "Answer status and sources": "Ask Legal"},
    ],
)
def test_a_forms_own_columns_are_not_taken_for_an_earlier_fillings_notes(name, own):
    data = file_of(name, [["Question", *own], ["Why?", *own.values()]])
    for _ in range(2):
        (question,) = questions(name, data)
        data = filled(name, data, {question.id: FormAnswer("answered", "So", replaces=True)})
    row = rows_in(name, data)[1]
    assert row[: len(own) + 2] == ["Why?", *(own | {"Answer": "So"}).values(), "Answered"]
    assert not any(row[len(own) + 2 :])


def test_notes_go_past_a_formula_that_shows_nothing():
    data = sheet_of([["Question", "Answer"], ["Why?", None, None, '=IF(B2="","","done")']])
    (row,) = values_after(data, {"Sheet!B2": FormAnswer("answered", "So")})
    assert row[1:5] == ("So", None, '=IF(B2="","","done")', "Answered")


def test_a_box_may_follow_its_label():
    document = docx.Document(io.BytesIO(word_file()))
    document.tables[0].cell(3, 1).text = "Yes ☐   No ☐"
    document.save(data := io.BytesIO())
    after = filled("q.docx", data.getvalue(), {"Table 1!B4": FormAnswer("answered", "No")})
    assert docx.Document(io.BytesIO(after)).tables[0].cell(3, 1).text == "Yes ☐   No ☒"


def test_a_csv_keeps_the_spaces_in_its_cells():
    data = b"Question;Answer;Part\r\nAudited?;;  of 2\r\n"
    assert b";Yes;  of 2;" in filled("q.csv", data, {"Table 1!B2": FormAnswer("answered", "Yes")})


@pytest.mark.parametrize(
    ("answer", "choice"),
    [
        ("not-applicable.", "Not applicable"),
        ("< 1 Year", "<1 year"),
        ("1–5", "1-5"),
        (">1 year", None),
        ("1.5", None),
        ("A-", None),
        ("5", None),
    ],
)
def test_a_choice_may_be_spelled_otherwise_but_keeps_its_signs(answer, choice):
    assert choice_among(["<1 year", "1-5", "A+", "-5", "Not applicable"], answer) == choice


@pytest.mark.parametrize("options", [{}, {"total_row": True}, {"header_row": False}])
@pytest.mark.parametrize("source", ['=INDIRECT("Scale[Level]")', "=Levels"])
def test_a_list_from_a_tables_column_has_neither_its_heading_nor_its_total(source, options):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        sheet, lists = book.add_worksheet("Form"), book.add_worksheet("Bob's lists")
        sheet.write_row("A1", ["Question", "Answer"])
        sheet.write("A2", "How mature is the process?")
        sheet.data_validation("B2", {"validate": "list", "source": source})
        book.define_name("Levels", "=Scale[Level]")
        columns = [{"header": "Score"}, {"header": "Level", "total_string": "Total"}]
        table = {"name": "Scale", "columns": columns, "data": [[1, "Low"], [2, "High"]]}
        height = 2 + options.get("header_row", True) + options.get("total_row", False)
        if not options.get("total_row"):
            del columns[1]["total_string"]
        lists.add_table(f"B1:C{height}", table | options)
        lists.hide()
    assert [each.choices for each in questions("q.xlsx", data.getvalue())] == [("Low", "High")]
