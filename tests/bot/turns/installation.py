"""An installation as an archive, and the model and web that it was made among.

An archive holds `data` (DATA_DIR), `docs` (DOCS_DIR), `slack.json` with `uploads`, and for Postgres
`postgres.sql`. In `slack.json`, `named` gives a name to one message of each thread.
"""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path

import psycopg

from bot.sandbox.workspace import LocalChannel
from graphs.text.sentences import split_sentences
from tests.bot.coach.test_conversations import REQUEST, coaching
from tests.bot.office import colleague
from tests.bot.slack.channels.company import reader
from tests.graphs.check.script import corrections, finding, findings, statements_in
from tests.graphs.research.script import question_in, researcher, step_of
from tests.servers.model import Call

STORED = Path(__file__).parent / "stored"

QUESTION = "How many inhabitants has Oslo?"
MUDDLED = "What is Oslo the capital of?"  # its draft is wrong, so every step of the check runs
WRONG, CORRECTED = "Norway is the capital of Oslo", "Oslo is Norway's capital"
FACTS = ("we deploy on Fridays", "my cat is Tom")
BANNER = "What colour is the banner?"


def settings_in(folder):
    return {
        "data_dir": folder / "data",
        "docs_dir": folder / "docs",
        "embedding_model": "none",
        "approve_tools": "multiply",
        "daily_person_model_calls": 10_000,
        "daily_person_tokens": 10**8,
    }


def furnish(office):
    office.model.respond = respond
    office.web.add("Ferry", "The Tromso ferry sails from pier 4.")


def respond(request):
    """Goes by the request alone, so it can take up any run at any step."""
    if request.images:
        is_asked = BANNER in request.text
        return "The banner is red." if is_asked else "The gateway shows error 502."
    if request.schema == "News":
        return {"numbers": [int(n) for n in re.findall(r"^\((\d+)\)", request.text, re.M)]}
    match step_of(request):
        case None:
            return _assistant(request) if request.tools else coaching(request)
        case "write" if question_in(request) == MUDDLED:
            return f"{WRONG} [1]."
        case "judge" if re.search(f"{WRONG}|900,000", str(statements_in(request))):
            is_claim = "900,000" in request.text
            words = "Oslo has 717,710 inhabitants" if is_claim else "Oslo is the capital of Norway"
            return findings(finding(1, "contradicted", 1, words))
        case "revise" if WRONG in request.text:
            return corrections(f"{CORRECTED} [1].")
    return researcher(request)


def _assistant(request):
    sources = re.findall(r"^\[(\d+)\] .*?: (.*)", request.last, re.M)
    if request.last_role == "tool":
        if "Muddle" in request.text:
            return f"{WRONG} [1]."
        if last_cells := re.findall(r"([^|\s]+) \|$", request.last, re.M):
            number = re.search(r"^\[\d+\]", request.last, re.M)[0]
            return f"The result is {last_cells[-1]} {number}."
        return reader(request)
    if REQUEST in request.last:
        return coaching(request)
    verbs = r"^(?:\w+: )?(Cite|Query|Look|Remember|Recall|Muddle|Search|Read) (.*)"
    match re.findall(verbs, request.last, re.M):
        case [*_, ("Cite", word)]:
            said = (f"{s} [{n}]" for n, text in sources for s in split_sentences(text) if word in s)
            return next(said, "No source has that.")
        case [*_, ("Query", sql)]:
            return Call("query_table", sql=sql, **({"chart": "bar"} if "GROUP" in sql else {}))
        case [*_, ("Look", name)]:
            return Call("look_at_image", name=name, question=BANNER)
        case [*_, ("Remember", fact)]:
            return Call("remember", fact=fact)
        case [*_, ("Recall", _)]:
            return f"I know: {[fact for fact in FACTS if fact in request.text]}"
        case [*_, ("Muddle" | "Search", query)]:
            return Call("search", query=query)
        case [*_, ("Read", channel)]:
            return Call("read_channel", channel=channel)
    return colleague(request)


def index_key(docs):
    """How format 2 names the index of a folder. It is not the product's code, which may change."""
    return hashlib.sha256(os.fsencode(docs.resolve())).hexdigest()[:12]


def unpack(name, folder, database_url=None):
    shutil.unpack_archive(STORED / f"{name}{'-postgres' if database_url else ''}.zip", folder)
    for index in list((folder / "data" / "index").iterdir()):  # as if DOCS_DIR had never moved
        index.rename(index.with_name(index_key(folder / "docs") + index.name[12:]))
    if database_url:
        with psycopg.connect(database_url, autocommit=True) as connection:
            connection.execute((folder / "postgres.sql").read_bytes())


def restore_slack(workspace, folder):
    """Returns the named messages."""
    text = (folder / "slack.json").read_text()
    saved = json.loads(text.replace(f"{json.loads(text)['url']}/", f"{workspace.url}/"))
    workspace.channels |= {each["id"]: LocalChannel(**each) for each in saved["channels"]}
    workspace.files |= saved["files"]
    workspace.contents |= {path.name: path.read_bytes() for path in (folder / "uploads").iterdir()}
    for message in saved["messages"]:
        workspace.put(message)
    return {name: workspace.message(*place) for name, place in saved["named"].items()}
