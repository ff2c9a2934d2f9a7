"""What the manual has shown since before 0.2 still exists, where it showed it.

The lists are copied from that manual, so that rewriting a page cannot shorten them.
"""

import dataclasses
import inspect
import json
from pkgutil import resolve_name

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from bot import logs
from bot.cli import app
from bot.settings import Settings

# `Name.member` is an attribute, a field or an argument.
NAMES = {
    "graphs.plugins.contract": """Plugin.name Plugin.tools Plugin.specialists Plugin.sources
        Plugin.importers Plugin.slack Plugin.help Plugin.tables Plugin.erase Plugin.is_on
        Plugin.switch Plugin.advice SearchSource.description SearchSource.search
        SearchSource.prefix SearchSource.open SearchSource.is_internal FileImporter.patterns
        FileImporter.read FileImporter.recognises FileImporter.max_bytes
        FileImporter.refusal_in_channels Imported.receipt Imported.markdown""",
    "graphs.specialist": """Specialist.narration Specialist.recognises Specialist.is_default
        Brief.question Report.answer""",
    "graphs.narration": """Narration.steps Narration.editable Wording.to_do Wording.done
        Editable.key Editable.title Editable.until""",
    "graphs.nesting": "Nest call",
    "graphs.events": """Answer.text Answer.settles Answer.stored Attachment Source Pause.kind
        Pause.title Pause.text Pause.topic Decision.choice Working.label ask_person emit""",
    "graphs.context": """Context.asker Context.place Context.thread Context.today Context.settings
        Context.models Context.database Context.repeats_work Person.id Place.direct""",
    "graphs.evidence": "Passage.title Passage.url Passage.text Passage.origin",
    "graphs.errors": "Failure",
    "graphs.tools.registry": "TOOLS.append",
    "graphs.assistant.specialists": "SPECIALISTS.append",
    "graphs.reading.documents": "read_document",
    "graphs.reading.passages": "passages_of",
    "graphs.reading.workers": "in_worker.name",
    "graphs.reading.office.sheets": "read_sheets",
    "graphs.reading.errors": "NoTextLayer",
    "graphs.attachments": "read_attachment",
    "graphs.sources": "seeing",
    "bot.environment": "read_environment",
    "bot.slack_parts": """SlackParts.panels SlackParts.listen SlackParts.routes Panel.word
        Panel.title Panel.show Panel.show_on_home""",
    "bot.services": "Bot.settings Bot.engine",
    "bot.engine": "Engine.context_for",
    "bot.listeners.interaction": "Interaction Ack Json",
    "bot.listeners.home": "refresh_home",
    "bot.views.blocks": "Block actions button context modal notice plain section",
    "bot.settings": "load_settings",
    "bot.sandbox.launch": "open_sandbox",
    "bot.sandbox.reading": "text_of buttons_of",
}
COMMANDS = {
    "run": "",
    "sandbox": "--port --no-browser",
    "ask": "--thread --json",
    "research": "--effort --thread --json",
    "verify": "--judge",
    "history": "--step --replay --fork --set",
    "graph": "--png",
    "doctor": "--post",
    "manifest": "--url --agent",
    "index": "",
    "forget": "",
    "migrate": "",
    "coach import": "--person --json --dates",
}
JSON_FIELDS = (
    "answer notes sources locations check unsupported calculations queries files thread usage"
)
SETTINGS = """
ALLOW_EXTERNAL_USERS ALLOWED_BOTS ALLOWED_CHANNELS ALLOWED_USERS APPROVE_TOOLS APPROVERS
CHECK_WITH_MODEL COACH_MAX_STEPS COACH_PLAN_ROUNDS DAILY_MODEL_CALLS DAILY_PERSON_MODEL_CALLS
DAILY_PERSON_TOKENS DAILY_TOKENS DATA_DIR DATABASE_CONNECTIONS DATABASE_URL DOCS_DIR DOCS_URL
DRAIN_SECONDS EMBEDDING_MODEL EVIDENCE_MAX_TOKENS FETCH_ALLOW_HOSTS FETCH_CONTACT FETCH_PAGES
FETCH_TIMEOUT FETCH_TRUST_PROXY FOOTNOTE_COACH FOOTNOTE_PLUGINS GEMINI_API_KEY GEMINI_BASE_URL
GEMINI_SEARCH_MODEL GOOGLE_API_KEY HF_ENDPOINT HF_TOKEN HOST LLM_API_KEY LLM_BASE_URL
LLM_CHECK_MODEL LLM_CONTEXT_TOKENS LLM_FALLBACK_MODEL LLM_FAST_MODEL LLM_MODEL LLM_PROVIDER
LLM_RETRIES LLM_SMALL LLM_THREADS LLM_TIMEOUT LLM_VISION LLM_VISION_MODEL LOG_FORMAT LOG_LEVEL
MAX_MESSAGE_CHARS MAX_QUEUED_TURNS MAX_RUNNING_TURNS MCP_CONFIG MCP_SAFE_TOOLS METRICS MODELS_DIR
OPENAI_API_KEY OPENAI_BASE_URL PORT READ_CHANNELS RESEARCH_DEEP_QUERIES RESEARCH_DEEP_ROUNDS
RESEARCH_EARLY_DRAFT RESEARCH_EFFORT RESEARCH_QUICK_QUERIES RESEARCH_QUICK_ROUNDS
RESEARCH_STANDARD_QUERIES RESEARCH_STANDARD_ROUNDS SEARCH_PROVIDER SEARCH_TIMEOUT SEARXNG_URL
SLACK_API_URL SLACK_APP_TOKEN SLACK_BOT_TOKEN SLACK_SIGNING_SECRET STRAVA_API_URL STRAVA_CLIENT_ID
STRAVA_CLIENT_SECRET STRAVA_OAUTH_URL STRAVA_REDIRECT_URL STRAVA_TOKEN_KEY TAVILY_API_KEY
TAVILY_BASE_URL THREAD_RETENTION_DAYS TURN_MAX_MODEL_CALLS TURN_MAX_SECONDS TURN_MAX_TOKENS
"""


def members(owner):
    found = {*dir(owner), *getattr(owner, "__annotations__", ())}
    if dataclasses.is_dataclass(owner) or inspect.isfunction(owner):
        found |= set(inspect.signature(owner).parameters)
    return found | set(getattr(owner, "model_fields", ()))


@pytest.mark.parametrize("module", NAMES)
def test_python_names(module):
    for name in NAMES[module].split():
        owner, _, member = name.partition(".")
        found = resolve_name(f"{module}.{owner}")
        assert not member or member in members(found), name


@pytest.mark.parametrize("words", COMMANDS)
def test_commands_and_flags(words):
    command = get_command(app)
    for word in words.split():
        command = command.commands[word]
    assert set(COMMANDS[words].split()) <= {flag for each in command.params for flag in each.opts}


def test_settings():
    assert {name.lower() for name in SETTINGS.split()} <= set(Settings.model_fields)


def test_the_fields_of_a_json_answer(monkeypatch):
    monkeypatch.setattr(logs, "configure", lambda *_: None)
    printed = json.loads(CliRunner().invoke(app, ["ask", "--json", "6*7"]).stdout)
    assert "42" in printed["answer"]
    assert set(JSON_FIELDS.split()) <= set(printed)


@pytest.mark.parametrize("name", ["assistant", "research", "coach", "planner"])
def test_the_graphs_that_can_be_drawn(name):
    assert "-->" in CliRunner().invoke(app, ["graph", name]).stdout


async def test_the_example_of_reading_a_document():
    from graphs.reading.documents import read_document
    from graphs.reading.passages import passages_of
    from graphs.reading.workers import in_worker

    name, url = "leave.md", "https://wiki.example/leave"
    document = await in_worker(read_document, name, b"# Leave\n\nIt is 25 days.", name=name)
    (passage,) = await in_worker(passages_of, document, url, "document", name=name)
    assert (document.title, passage["url"]) == ("Leave", url)
    assert "25 days" in document.text
    assert "25 days" in passage["text"]
