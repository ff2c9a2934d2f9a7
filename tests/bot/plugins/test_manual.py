"""docs/extending.md is true: its plugins work, and its public names are enough for the example."""

import ast
import re
from pkgutil import resolve_name

from bot.engine import assistant
from bot.sandbox.reading import text_of
from tests.generated import DOCS
from tests.servers.model import Call

MANUAL = (DOCS / "extending.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
PLUGINS = [source for source in EXAMPLES if "PLUGIN =" in source]
PUBLIC = {
    (module, name)
    for module, names in re.findall(r"^\| `((?:bot|graphs)\.[\w.]+)` \| (.+) \|$", MANUAL, re.M)
    for name in re.findall(r"`([\w.]+)`", names)
}


async def test_the_manuals_tool_and_graph_work(office_with, module):
    names = [module(source, f"manual_{number}") for number, source in enumerate(PLUGINS)]
    await count_and_shout(await office_with(footnote_plugins=names))


async def test_they_work_when_appended_to_the_lists_as_in_0_1(office_with):
    tool, graph = (source.partition("PLUGIN =")[0] for source in PLUGINS)
    appending = (
        "from graphs.assistant.specialists import SPECIALISTS\n"
        "from graphs.tools.registry import TOOLS\n"
        "TOOLS.append(count_words)\n"
        "SPECIALISTS.append(Specialist('shouter', 'Says it loudly.', Arguments, build))\n"
    )
    exec(tool + graph + appending, {})
    assistant.cache_clear()
    await count_and_shout(await office_with())


async def count_and_shout(office):
    office.model.script(Call("count_words", text="a b c"), Call("shouter", question="three"))
    answer = await office.ask("go")
    assert "THREE" in text_of(answer)
    assert office.model.requests[-1].last == "3"
    assert "shouter/shout" in text_of(await office.open(answer, "History"))


def test_every_public_name_exists():
    for module, name in PUBLIC:
        owner, _, member = name.partition(".")
        found = resolve_name(f"{module}:{owner}")
        assert not member or member in [*dir(found), *found.__annotations__], name


def test_the_example_imports_only_public_names():
    imported = {
        (node.module, alias.name)
        for file in (DOCS.parent / "examples").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("bot.", "graphs."))
        for alias in node.names
    }
    assert imported
    assert imported <= {(module, name.partition(".")[0]) for module, name in PUBLIC}


def test_the_narration_example_runs():
    (source,) = (example for example in EXAMPLES if example not in PLUGINS)
    names = {}
    exec(source, names)
    assert [field.key for field in names["narration"].editable] == ["topic", "verse"]
