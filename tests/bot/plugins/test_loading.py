"""Finding plugins, refusing faulty ones, and what `doctor` says of them."""

import re
import subprocess
import sys

import pytest

from bot.cli.doctor.extensions import check_plugins
from bot.cli.doctor.report import findings
from bot.engine import open_library
from bot.plugins import PluginFailed, load_plugins
from bot.settings import Settings
from bot.slack_parts import slack_parts
from graphs.assistant.specialists import SPECIALISTS, default_specialist
from graphs.plugins.registry import LOADED
from graphs.tools.registry import TOOLS

A_TOOL = '@tool\ndef {0}() -> str:\n    "Does it."\n    return "done"\n'
A_GRAPH = "from dataclasses import replace\nfrom footnote_glossary.graph import DEFINE\n"


def with_graph(changes):
    return f"{A_GRAPH}PLUGIN = Plugin(name='acme', specialists=[replace(DEFINE, {changes})])"


def load(*modules):
    return load_plugins(Settings(footnote_plugins=modules))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("1 / 0", r"ZeroDivisionError: division by zero \(.*acme.py, line 4\)"),
        ("def (", r"SyntaxError: .*acme.py, line 4"),
        ("import not_installed", "No module named 'not_installed'"),
        ("raise Failure('ACME_KEY is missing.')", r"ACME_KEY is missing\.$"),
        ("raise SystemExit('no licence')", "no licence"),
        ("", "has no PLUGIN"),
        ("PLUGIN = {}", "is a dict"),
        ("PLUGIN = Plugin(name='coach')", "already called coach"),
        ("PLUGIN = Plugin(name='acme', tools=[len])", "Put @tool above"),
        (A_TOOL.format("x") + "PLUGIN = Plugin(name='acme', tools=x)", "a list of BaseTool"),
        (A_TOOL.format("add") + "PLUGIN = Plugin(name='acme', tools=[add])", "called add"),
        (
            "PLUGIN = Plugin(name='acme', importers=[FileImporter(patterns='*.x', read=len)])",
            "`patterns` must be a list",
        ),
        ("PLUGIN = Plugin(name='acme', connectors=[dict])", "subclasses of Connector"),
        (with_graph("name='research'"), "already a tool or graph called research"),
        (with_graph("name='my graph'"), "cannot name a tool or graph"),
        (with_graph("name='think'"), "think.* already present"),
        (with_graph("build=lambda nest: 1 / 0"), "ZeroDivisionError"),
    ],
)
def test_a_faulty_plugin_is_named_with_its_cause_and_leaves_nothing(module, source, cause):
    before = list(TOOLS), list(SPECIALISTS)
    with pytest.raises(PluginFailed, match=f"^The plugin acme failed to load: .*{cause}"):
        load(module(source))
    assert before == (TOOLS, SPECIALISTS)
    assert not LOADED


@pytest.mark.parametrize(
    ("name", "fix"),
    [("nowhere", "no such module"), ("no.where", "no such module"), ("a/b.py", "module names")],
)
def test_a_wrong_name_says_how_to_put_it_right(name, fix):
    with pytest.raises(PluginFailed, match=f"{re.escape(name)} .*{fix}"):
        load(name)


@pytest.mark.parametrize(
    ("slack", "cause"),
    [
        ("", "must hold a SlackParts"),
        ("SLACK = SlackParts(panels=[Panel(word='coach', title='', show=len)])", "already taken"),
        ("SLACK = SlackParts(panels=[Panel(word='report', title='', show=len)])", "already taken"),
        ("SLACK = SlackParts(panels=[Panel(word='unwatch', title='', show=len)])", "already taken"),
        ("SLACK = SlackParts(panels=[Panel(word='On call', title='', show=len)])", "one word"),
    ],
)
def test_a_faulty_slack_half_is_named_too(module, slack, cause):
    module(f"from bot.slack_parts import *\n{slack}", "acme_slack")
    load(module("PLUGIN = Plugin(name='acme', slack='acme_slack')"))
    with pytest.raises(PluginFailed, match=f"acme .*{cause}"):
        slack_parts()


def test_a_plugin_that_is_both_installed_and_named_is_loaded_once(module, tmp_path):
    module(A_TOOL.format("ping") + "PLUGIN = Plugin(name='acme', tools=[ping])")
    (installed := tmp_path / "acme-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: acme\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text("[footnote.plugins]\nacme = acme:PLUGIN\n")
    sys.path.append(str(tmp_path))
    assert load()
    assert not load("acme", "acme")
    assert [tool.name for tool in TOOLS].count("ping") == 1


def test_a_plugins_graph_can_take_the_questions_of_fact(module):
    assert default_specialist(Settings()) == "research"
    load(module(with_graph("is_default=True")))
    assert default_specialist(Settings()) == "define"


async def test_doctor_lists_each_plugin_and_one_that_only_appends_to_tools(module):
    module(f"from graphs.tools.registry import TOOLS\n{A_TOOL.format('ping')}TOOLS.append(ping)")
    settings = Settings(footnote_plugins="acme, footnote_glossary.plugin", footnote_coach=False)
    assert [text async for _, text in check_plugins(settings)] == [
        "research (built in): graphs research, fact_check.",
        "watches (built in): graphs watch.",
        "coach (built in) is switched off.",
        "rows (built in): graphs row_by_row.",
        "changes (built in): graphs compare_versions.",
        "acme (from acme): tools ping.",
        "glossary (from footnote_glossary.plugin): tools list_terms; graphs define; "
        "searches the team's glossary; imports *.glossary; panels /footnote glossary.",
    ]


async def test_a_failure_stops_the_start_and_doctor_reports_it_once(module, office_with):
    office = await office_with(start=False, footnote_plugins=module("1 / 0"))
    with pytest.raises(PluginFailed, match="acme"):
        await office.start()
    offline = Settings(footnote_plugins="acme", llm_provider="none", search_provider="docs")
    failed = [subject async for state, subject, _ in findings(offline) if state == "FAIL"]
    assert failed == ["Plugins"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("imported", "unwanted"),
    [
        ("bot.cli", "langgraph"),
        ("bot.cli.terminal.session", "slack_bolt"),
        ("graphs.assistant.diagrams", "bot"),
    ],
)
def test_built_in_plugins_make_no_command_import_more_than_it_needs(imported, unwanted):
    program = f"import sys, {imported}; sys.exit({unwanted!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


A_CONNECTOR = """
from graphs.sources.connectors.contract import Connector, Entry, Options

class Zoo(Connector):
    name, options_type = "zoo", Options

    async def entries(self):
        yield Entry("1", "zebra.md", "1")

    async def fetch(self, entry):
        return b"Zebras are striped."

PLUGIN = Plugin(name="acme", connectors=[Zoo])
"""


async def test_a_plugin_adds_a_type_of_source(module, tmp_path):
    (file := tmp_path / "all.yml").write_text("animals: {type: zoo}")
    own = {"sources": file, "data_dir": tmp_path / "data", "embedding_model": "none"}
    async with open_library(Settings(footnote_plugins=[module(A_CONNECTOR)], **own)) as library:
        (found,) = (await library.search("zebra", scope="documents")).passages
    assert found["url"] == "doc:animals/zebra.md"
