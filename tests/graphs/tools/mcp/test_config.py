import pytest

from graphs.errors import Failure
from graphs.tools.mcp.config import read_servers


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "not JSON"), ("[]", "must have"), ('{"mcpServers": {"a": {}}}', "a command")],
)
def test_a_bad_file_says_what_is_wrong(tmp_path, content, cause):
    (config := tmp_path / "mcp.json").write_text(content)
    with pytest.raises(Failure, match=cause):
        read_servers(config)
