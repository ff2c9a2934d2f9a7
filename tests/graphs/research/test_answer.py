import pytest

from graphs.events import Answer, Claim
from graphs.offline.quotes.answer import OPENING
from graphs.research.disagreement import disagreements
from tests.graphs.research.desk import passage

NOTICE = "The Customer may end this agreement with {} days written notice."
CITY = "Oslo has a population of {},000 inhabitants."
NORDHOST = {"title": "Hosting Agreement with Nordhost"}


def file(name, supplier):
    return {"title": name, "origin": "file", "section": f"Hosting Agreement with {supplier} › End"}


@pytest.mark.parametrize(
    ("sentence", "one", "other", "is_noted"),
    [
        (NOTICE, file("cloudberg.docx", "Cloudberg"), NORDHOST, False),
        (NOTICE, {"title": "Hosting Agreement with Cloudberg"}, NORDHOST, False),
        (NOTICE, {"title": "scan.pdf", "origin": "file"}, NORDHOST, False),
        (NOTICE, file("draft.docx", "Nordhost"), NORDHOST, True),
        (CITY, {"title": "Oslo - Wikipedia"}, {"title": "Cities of Norway"}, True),
    ],
)
def test_sources_disagree_only_about_one_subject(sentence, one, other, is_noted):
    ours = passage(text=sentence.format(75), **one)
    theirs = passage(text=sentence.format(45), **other)
    answer = Answer(text="", claims=[Claim(sentence=ours["text"], passages=[ours])])
    assert bool(disagreements(answer, [ours, theirs])) == is_noted


async def test_a_long_source_that_matches_nothing_is_quoted_from_its_start(desk_with, web):
    lines = [f"The crew inspects pump {n} daily and writes it in the log." for n in range(1500)]
    url = web.add("Manual", "\n\n".join(lines))
    desk = await desk_with(llm_provider="none", llm_base_url=None)
    answer = await desk.ask(f"Summarise {url}")
    assert desk.state["results"]["read_in_part"] and answer.text.startswith(OPENING)
    numbers = [int(claim.sentence.split()[4]) for claim in answer.claims]
    assert numbers[0] == 0 and numbers == sorted(numbers) and numbers[-1] < 50
