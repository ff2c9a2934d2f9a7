"""The parts of the docs that come from the code. `python -m tests.generated` rewrites them."""

import re
from pathlib import Path

from bot.settings import Settings
from graphs.assistant import diagrams

DOCS = Path(__file__).parents[1] / "docs"


def settings_table():
    rows = ["| Name | Default | Meaning |", "|---|---|---|"]
    for name, field in sorted(Settings.model_fields.items()):
        default = None if field.default_factory else field.default
        if isinstance(default, bool):
            default = "on" if default else "off"
        shown = f"`{default}`" if default not in (None, "", ()) else ""
        rows.append(f"| `{name.upper()}` | {shown} | {field.description} |")
    return "\n".join(rows)


def current(text):
    def part(match):
        name = match[1]
        body = (
            settings_table()
            if name == "settings"
            else f"```mermaid\n{diagrams.mermaid(diagrams.drawing(name))}\n```"
        )
        return f"<!-- generated: {name} -->\n{body}\n<!-- end -->"

    return re.sub(r"<!-- generated: (\w+) -->.*?<!-- end -->", part, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(current(page.read_text("utf-8")), "utf-8")
