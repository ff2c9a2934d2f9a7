"""How often a reworded question finds its document, with no language model.

    python -m benchmarks.faq faq.json [EMBEDDING_MODEL ...]

The file has `documents`, each a question and its answer, and `questions`, each with the index of
its `document`. The documents are indexed as plain text, and as Markdown with a heading.
"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path

from benchmarks.hotpotqa import research
from bot.engine import open_engine
from bot.settings import load_settings
from graphs.settings.search import DEFAULT_EMBEDDING_MODEL


async def measure(data, model, suffix, folder):
    (documents := folder / "documents").mkdir()
    for number, text in enumerate(data["documents"]):
        (documents / f"{number}.{suffix}").write_text("# " * (suffix == "md") + text, "utf-8")
    settings = load_settings(
        data_dir=folder,
        docs_dir=documents,
        search_provider="docs",
        llm_provider="none",
        embedding_model=model,
    )
    searched = answered = quoted = 0
    async with open_engine(settings) as engine:
        library = engine.context.library
        await library.documents.sync("documents")
        await library.documents.embed()
        for number, case in enumerate(data["questions"]):
            right = f"doc:{case['document']}.{suffix}"
            found = (await library.search(case["question"])).passages
            searched += right in list(dict.fromkeys(passage["url"] for passage in found))[:3]
            answer, _ = await research(engine, str(number), case["question"])
            answered += right in [source.url for source in answer.sources[:3]]
            quoted += bool(answer.claims)
    count = len(data["questions"])
    print(
        f"{model}, .{suffix}: among the first three of a search {searched / count:.3f}, "
        f"of an answer {answered / count:.3f}; {count - quoted} answers had no quote",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("models", nargs="*", default=["none", DEFAULT_EMBEDDING_MODEL])
    options = parser.parse_args()
    for model in options.models:
        for suffix in ("txt", "md"):
            with tempfile.TemporaryDirectory() as folder:
                data = json.loads(options.file.read_bytes())
                asyncio.run(measure(data, model, suffix, Path(folder)))
