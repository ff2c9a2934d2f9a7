"""Masks private keys and the tokens that can be told by their shape."""

import re

from graphs.reading.layout import REDACTED

_PRIVATE_KEY = re.compile(
    r"-{4,5} ?BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
    r"(?:(?:(?!BEGIN ).){0,16000}?-{4,5} ?END [A-Z\d ]{0,50}-{4,5}"
    r"|(?:(?:\s|\\n)*+[A-Za-z\d+/=]{16,})+)"  # one that was pasted without its end
    r"|Private-Lines: \d+(?:\s+[A-Za-z\d+/=]{4,}(?![\w-]))+",
    re.DOTALL,
)
_KEY_MATERIAL = re.compile(r"[A-Za-z\d+/]{32}")
_LAYOUT_LINE = re.compile(r"<!-- .* -->|`{3,}\w*")
_TOKENS = (
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",  # AWS
    r"gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{30,}|gl(?:pat|rt|dt)-[\w-]{20,}",  # GitHub, GitLab
    r"xox[a-z](?:\.xox[a-z])?-\d[\w-]{15,}|xapp-\d-[\w-]{15,}",  # Slack
    r"(?<=hooks\.slack\.com/)(?:services|workflows|triggers)/[\w/]{20,}",
    r"sk-(?=[\w-]{0,60}[A-Z\d][A-Za-z\d]{11})[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter
    r"[sr]k_(?:live|test)_[A-Za-z\d]{16,}|whsec_[A-Za-z\d]{24,}",  # Stripe
    r"AIza[\w-]{35}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{20,}",  # Google
    r"(?:hf|npm|ntn|gsk|secret|shpat|dop_v1|lin_api)_[A-Za-z\d]{30,}",
    r"(?:pypi-AgE|ATATT|tvly-|hvs\.|AGE-SECRET-KEY-)[\w=-]{24,}|SG\.[\w-]{16,}+\.[\w-]{30,}",
    r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}\.[\w-]{8,}",  # a signed JSON web token
)
_TOKEN = re.compile(rf"(?<![A-Za-z\d])(?=[AGSadeghlnprstwxy])(?:{'|'.join(_TOKENS)})")
# Secrets with no shape of their own, known by what stands before them.
_LABELLED = re.compile(
    r"(?=[:sab])(?:(://[^\s:/@]{0,80}:)(?![$<{%*])[^\s/@]{3,200}(?=@)"
    r"|((?:secret_?access_?key|AccountKey)\W{1,5})[A-Za-z\d+/=]{40,}"
    r"|(Bearer )(?=[\w.~+/-]{0,60}\d)[\w.~+/=-]{24,})",
    re.IGNORECASE,
)


def mask_secrets(text: str) -> str:
    """Replace each secret with `[redacted]`. No line is lost, since code is cited by line."""
    text = _TOKEN.sub(REDACTED, _PRIVATE_KEY.sub(_without_key, text))
    return _LABELLED.sub(lambda found: (found[1] or found[2] or found[3]) + REDACTED, text)


def _without_key(key: re.Match[str]) -> str:
    if not _KEY_MATERIAL.search(key[0]):  # a page that only says what a key looks like
        return key[0]
    rest = (line if _LAYOUT_LINE.fullmatch(line) else "" for line in key[0].split("\n")[1:])
    return "\n".join([REDACTED, *rest])
