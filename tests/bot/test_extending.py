import re

from bot.engine import assistant
from bot.sandbox.reading import text_of
from graphs.assistant.specialists import SPECIALISTS
from graphs.tools.registry import TOOLS
from tests.generated import DOCS
from tests.servers.model import Call


async def test_the_manuals_tool_and_graph_work(office_with):
    before = list(TOOLS), list(SPECIALISTS)
    try:
        for example in re.findall(
            r"```python\n(.*?)```", (DOCS / "extending.md").read_text("utf-8"), re.DOTALL
        ):
            exec(example, {})
        assistant.cache_clear()
        office = await office_with()
        office.model.script(Call("count_words", text="a b c"), Call("shouter", question="three"))
        answer = await office.ask("go")
        assert "THREE" in text_of(answer)
        assert office.model.requests[-1].last == "3"
        assert "shouter/shout" in text_of(await office.open(answer, "History"))
    finally:
        TOOLS[:], SPECIALISTS[:] = before
        assistant.cache_clear()
