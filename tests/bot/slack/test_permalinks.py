import random

import pytest

from bot.slack.permalinks import Permalink, read_permalink

HOME = "https://acme.slack.com/"


def test_a_link_reads_back_as_it_was_written():
    dice = random.Random(1)

    def ts():
        return f"{dice.randrange(1, 10**10)}.{dice.randrange(10**6):06}"

    for _ in range(200):
        link = Permalink(f"C{dice.randrange(16**8):X}", ts(), dice.choice(["", ts()]))
        assert read_permalink(link.at(HOME), HOME) == link
        assert read_permalink(link.at(HOME).replace("&", "&amp;"), HOME) == link


@pytest.mark.parametrize(
    ("url", "link"),
    [
        ("https://acme.enterprise.slack.com/archives/C1/p1000001", Permalink("C1", "1.000001")),
        ("https://acme.slack.com/archives/C1", Permalink("C1")),
        ("https://acme.slack.com/archives/C1/p1000001?thread_ts=x", Permalink("C1", "1.000001")),
        ("https://notslack.com/archives/C1/p1000001", None),
        ("https://acme.slack.com.example.org/archives/C1/p1000001", None),
        ("https://acme.slack.com/files/U1/F1", None),
        ("https://[", None),
        ("launch", None),
    ],
)
def test_only_a_link_into_slack_is_a_permalink(url, link):
    assert read_permalink(url, HOME) == link
