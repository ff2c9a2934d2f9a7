"""Every setting, read once from the environment and `.env`."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)

from bot.environment import read_environment
from graphs.errors import Failure
from graphs.settings import GraphSettings
from graphs.settings.field_types import AnyCase, Names, Url


def _postgres(url: SecretStr) -> SecretStr:
    scheme, _, rest = url.get_secret_value().partition("://")
    if scheme.partition("+")[0].lower() not in ("postgres", "postgresql"):
        raise ValueError("must start with postgresql:// or postgres://; unset it to use SQLite")
    return SecretStr(f"postgresql://{rest}")


def is_slack_id(text: str) -> bool:
    return text.isalnum() and text.isupper()


def _slack_ids(ids: tuple[str, ...]) -> tuple[str, ...]:
    ids = tuple(given.strip("<@#>").partition("|")[0] for given in ids)
    if names := [given for given in ids if not is_slack_id(given)]:
        raise ValueError(f"takes Slack IDs such as U024BE7LH, not names: {', '.join(names)}")
    return ids


def _help_channels(pairs: tuple[str, ...]) -> tuple[str, ...]:
    if bad := [pair for pair in pairs if not re.fullmatch(r"[CG][A-Z0-9]+:[UW][A-Z0-9]+", pair)]:
        raise ValueError(f"takes pairs of IDs such as C024BE91L:U024BE7LH, not {', '.join(bad)}")
    return pairs


SlackIds = Annotated[Names, AfterValidator(_slack_ids)]
# By a name that other programs use, or by how the value starts.
ALIASES = {
    "OPENAI_API_BASE": "OPENAI_BASE_URL",
    "xoxb-": "SLACK_BOT_TOKEN",
    "xapp-": "SLACK_APP_TOKEN",
}


class Settings(GraphSettings):
    slack_bot_token: SecretStr | None = Field(None, description="The bot token, `xoxb-…`.")
    slack_app_token: SecretStr | None = Field(
        None, description="The app-level token, `xapp-…`, for Socket Mode."
    )
    slack_signing_secret: SecretStr | None = Field(
        None, description="Checks Slack's requests over HTTP."
    )
    slack_api_url: Url = Field("https://slack.com/api", description="Address of Slack's Web API.")
    host: str = Field("127.0.0.1", description="Address to listen on.")
    port: int = Field(3000, ge=0, le=65535, description="Port to listen on.")

    database_url: Annotated[SecretStr, AfterValidator(_postgres)] | None = Field(
        None, description="A Postgres address, to use in place of SQLite."
    )
    database_connections: int = Field(
        8, ge=6, description="Postgres connections per process, besides two for the index."
    )
    data_dir_persists: bool = Field(False, description="Says that `DATA_DIR` is on a volume.")
    models_dir: Path = Field(
        default_factory=lambda known: known.get("data_dir", Path()) / "models",
        description="The embedded model's folder. Unset, `DATA_DIR/models`.",
    )
    approvers: SlackIds = Field((), description="People who may decide or stop anyone's request.")
    help_channels: Annotated[Names, AfterValidator(_help_channels)] = Field(
        (), description="Help channels, as `CHANNEL:OWNER` pairs."
    )
    recheck_answers: bool = Field(True, description="Tell askers when an answer no longer holds.")
    daily_rechecks: PositiveInt = Field(
        200, description="Answers judged again in a day. The rest wait."
    )
    allowed_channels: SlackIds = Field(
        (), description="If set, the only channels served. DMs stay open."
    )
    allowed_users: SlackIds = Field((), description="If set, the only people served.")
    allowed_bots: SlackIds = Field((), description="Bot or app IDs whose mentions are answered.")
    allow_external_users: bool = Field(False, description="Serve people from other organisations.")
    read_channels: bool = Field(True, description="Read channels when a question needs them.")
    daily_person_model_calls: PositiveInt = Field(
        3000, description="One person's model calls in a day."
    )
    daily_person_tokens: PositiveInt = Field(5_000_000, description="One person's tokens in a day.")
    daily_model_calls: PositiveInt = Field(20_000, description="Everyone's model calls in a day.")
    daily_tokens: PositiveInt = Field(30_000_000, description="Everyone's tokens in a day.")
    max_message_chars: PositiveInt = Field(12_000, description="Most characters in a question.")
    max_queued_turns: PositiveInt = Field(10, description="Turns that may wait in one thread.")
    max_running_turns: PositiveInt = Field(256, description="Turns that one process runs at once.")
    drain_seconds: NonNegativeFloat = Field(
        18, description="Seconds for turns to end after SIGTERM."
    )
    thread_retention_days: PositiveFloat | None = Field(
        None, description="Days after which idle threads are forgotten."
    )
    metrics: bool = Field(False, description="Serve Prometheus metrics at `/metrics`.")
    log_format: Annotated[Literal["json", "text"] | None, AnyCase] = Field(
        None, description="`json` or `text`. Unset, text in a terminal, else JSON."
    )
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = Field(
        "info", description="How much to log. `debug` may quote messages."
    )

    @property
    def mentions_slack(self) -> bool:
        """True if any Slack credential is set. Half a set-up is an error, and gets no sandbox."""
        return any((self.slack_bot_token, self.slack_app_token, self.slack_signing_secret))

    @property
    def reviewers(self) -> list[str]:
        """The owners of all help channels, and the approvers."""
        owners = (pair.partition(":")[2] for pair in self.help_channels)
        return list(dict.fromkeys([*owners, *self.approvers]))

    def owners_of(self, channel: str) -> list[str]:
        pairs = (pair.split(":") for pair in dict.fromkeys(self.help_channels))
        return [owner for each, owner in pairs if each == channel]

    def channels_of(self, owner: str) -> list[str]:
        pairs = (pair.split(":") for pair in dict.fromkeys(self.help_channels))
        return [channel for channel, each in pairs if each == owner]

    def admits(self, user: str, channel: str) -> bool:
        """Return True if ALLOWED_USERS and ALLOWED_CHANNELS let this person be served here."""
        is_allowed = not self.allowed_users or user in self.allowed_users
        return is_allowed and self.serves_channel(channel)

    def serves_channel(self, channel: str) -> bool:
        is_open = not self.allowed_channels or not channel or channel.startswith("D")
        return is_open or channel in self.allowed_channels

    def without_secrets(self, text: str) -> str:
        secrets = [
            value.get_secret_value()
            for value in vars(self).values()
            if isinstance(value, SecretStr)
        ]
        password = urlsplit(_reveal(self.database_url)).password or ""
        for secret in (*secrets, password):
            text = text.replace(secret, "[hidden]") if len(secret) >= 8 else text
        return text


def load_settings(*, needs_slack: bool = False, **overrides: Any) -> Settings:
    """Read the settings, or raise one `Failure` that lists everything missing or malformed."""
    environment = read_environment()
    given: dict[str, Any] = {
        name: environment.values[name.upper()]
        for name in Settings.model_fields
        if name.upper() in environment.values
    }
    for name, value in given.items():
        if name.endswith("_dir") and value.startswith("~"):
            given[name] = Path(value).expanduser()
    given.update(overrides)

    problems = list(environment.problems)
    try:
        settings = Settings.model_validate(given)
    except ValidationError as error:
        faults = [e for e in error.errors() if e["type"] != "default_factory_not_called"]
        problems += [_explain(fault) for fault in faults]
    if needs_slack:
        problems += slack_problems(given)
    if problems:
        lines = "\n".join(f"  - {line}" for line in [*problems, *near_misses()])
        raise Failure(f"Footnote cannot start with these settings:\n{lines}")
    return settings


def slack_problems(given: Mapping[str, Any]) -> list[str]:
    """Return what is wrong with Slack's tokens, each with its fix."""
    bot, app = (_reveal(given.get(name)) for name in ("slack_bot_token", "slack_app_token"))
    if bot.startswith("xapp-") and app.startswith("xoxb-"):
        return ["SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped: the bot token starts with xoxb-."]
    problems = []
    if not bot.startswith("xoxb-"):
        fault = "must start with xoxb-" if bot else "is missing"
        problems.append(f"SLACK_BOT_TOKEN {fault}: copy it from the app's OAuth & Permissions.")
    if app and not app.startswith("xapp-"):
        problems.append("SLACK_APP_TOKEN must start with xapp-: make one under Basic Information.")
    if not app and not given.get("slack_signing_secret"):
        problems.append(
            "SLACK_APP_TOKEN is missing: make one with the scope connections:write under Basic "
            "Information. For HTTP instead of Socket Mode, set SLACK_SIGNING_SECRET."
        )
    return problems


def near_misses() -> list[str]:
    """Return a hint for each variable whose name looks like a mistyped setting."""
    environment = read_environment()
    known = [name.upper() for name in Settings.model_fields]
    unset = [name for name in known if name not in environment.values]
    hints = []
    for name, value in environment.values.items():
        is_filed = name in environment.filed
        alias = ALIASES.get(name) or (ALIASES.get(value[:5]) if is_filed else None)
        # The process environment is full of other programs' names, so those must come closer.
        cutoff = 0.8 if is_filed else 0.92
        if name not in known:
            meant = [alias] if alias in unset else get_close_matches(name, unset, 1, cutoff)
            hints += [f"{name} is not a setting. Did you mean {each}?" for each in meant]
    return hints


def _reveal(value: SecretStr | str | None) -> str:
    return value.get_secret_value() if isinstance(value, SecretStr) else value or ""


def _explain(fault: Mapping[str, Any]) -> str:
    """Return Pydantic's complaint without the value, which may be a secret."""
    message = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{str(fault['loc'][0]).upper()} {message}." if fault["loc"] else message
