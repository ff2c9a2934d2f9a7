import re

import pytest

from bot.settings import Settings
from graphs.tools.arithmetic import calculate, is_expression
from tests.generated import DOCS, current

PAGES = [DOCS.parent / "README.md", DOCS.parent / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_current_and_its_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    assert text == current(text), "run `python -m tests.generated`"
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"


def test_the_example_env_names_only_settings():
    names = re.findall(r"^(\w+)=", (DOCS.parent / ".env.example").read_text(), re.MULTILINE)
    assert names
    assert {name.lower() for name in names} <= set(Settings.model_fields)


def test_the_calculators_examples_are_true():
    opening = (DOCS / "calculator.md").read_text("utf-8").partition("\n## ")[0]
    examples = re.findall(r"^\| `(.+)` \| (.+) \|$", opening, re.MULTILINE)
    assert examples
    assert [(typed, calculate(typed).value) for typed, _ in examples] == examples
    assert [typed for typed, _ in examples if not is_expression(typed)] == []


def test_the_paths_in_the_architecture_page_exist():
    text = (DOCS / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`((?:bot|graphs|tests)/[\w/.]*)`", text)
    assert paths
    assert [path for path in paths if not (DOCS.parent / path).exists()] == []
