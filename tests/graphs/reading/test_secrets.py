import pytest

from graphs.reading.documents import read_for_index
from graphs.reading.secrets import mask_secrets

KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEvQ0a" * 8 + "\nAb==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.yaml", "a.html"])
@pytest.mark.parametrize(
    "secret",
    [
        KEY,
        KEY.replace("\n", "\\n"),
        KEY.partition("\nAb")[0],
        "ghp" + "_" + "MIIEvQ0a" * 5,
        "xoxb" + "-1234-5678-" + "MIIEvQ0a" * 3,
        "sk" + "-ant-api03-" + "MIIEvQ0a" * 5,
        "postgres://app:MIIEvQ0a@db/app",
    ],
)
def test_a_secret_is_masked_for_the_index(name, secret):
    document = read_for_index(name, f"Before. {secret}\n\nAfter.".encode())
    assert "MIIEvQ0a" not in repr(document)
    assert all(words in document.text for words in ("Before.", "[redacted]", "After."))


def test_masking_keeps_line_numbers_and_words_about_secrets():
    assert mask_secrets(f"a\n{KEY}\nb").split("\n") == ["a", "[redacted]", "", "", "", "b"]
    words = (
        "It starts -----BEGIN PRIVATE KEY----- and ends -----END PRIVATE KEY-----. Use xoxb-..., "
        "postgres://app:${PASSWORD}@db, http://host:8080/a@b or a risk-assessment-for-year-2026."
    )
    assert mask_secrets(words) == words
