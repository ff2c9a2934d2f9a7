import json

import pytest
from typer.testing import CliRunner

from bot.cli import app
from bot.cli.verify import MAX_LINE_CHARACTERS

RIGHT = json.dumps({"claim": "人口为12,000。", "passages": ["人口为1.2万。"]}, ensure_ascii=False)
WRONG = json.dumps({"claim": "It has 13 shops.", "passages": [{"text": "It has 12 shops."}]})


def run(file, stdin=None):
    result = CliRunner().invoke(app, ["verify", str(file)], input=stdin, catch_exceptions=False)
    return result, [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_claim_gets_a_line(tmp_path, encoding):
    file = tmp_path / "claims.jsonl"
    file.write_bytes(f"{RIGHT}\r\n\r\n{WRONG}".encode(encoding))
    result, rows = run(file)
    assert result.exit_code == 0
    assert rows[0]["supported"] is True
    assert rows[1:] == [{"supported": False, "reason": "Not found in the passages: 13."}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[1]", "not an object"),
        (b'{"passages": []}', '"claim" must be'),
        (b'{"claim": "Tea"}', '"passages" must be'),
        (b'{"claim": "Tea", "passages": [1]}', '"passages" must be'),
        (b'{"claim": "Caf\xe9", "passages": []}', "UTF-8"),
        (b'{"claim": "%s", "passages": []}' % (b"a" * 5001), "5,000 characters"),
        (b"x" * (2 * MAX_LINE_CHARACTERS + 5), "1,000,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_the_rest_still_line_up(line, cause):
    result, (bad, good) = run("-", line + b"\n" + RIGHT.encode())
    assert result.exit_code == 1
    assert bad["error"] and bad["reason"].startswith("Line 1:") and cause in bad["reason"]
    assert bad["reason"] in result.stderr
    assert good["supported"]


def test_a_missing_file_is_named(tmp_path):
    result, rows = run(tmp_path / "none.jsonl")
    assert (result.exit_code, rows) == (2, [])
    assert "none.jsonl: No such file" in result.stderr
