from graphs.offline.quotes import quote_best
from graphs.offline.quotes.answer import OPENING
from graphs.offline.quotes.scoring import ThreadFiles
from tests.graphs.research.desk import passage

BACKUP = passage("Backup", "Pro costs $28 a month.")
OLD = passage("old.docx", "The monthly fee is EUR 4,350.", "file")
NEW = passage("new.docx", "The monthly fee is EUR 3,900.", "file")
FILES = ThreadFiles(["file:new.docx", "file:old.docx"], opening=[NEW])
HOTEL = passage("Travel", "The maximum hotel rate is £180 a night, including breakfast.")


class Meanings:
    """A library with a set closeness for each passage, whatever the question."""

    def __init__(self, *pairs):
        self.passages = [one for one, _ in pairs]
        self._by_text = {one["text"]: close for one, close in pairs}

    async def closeness(self, passages, query):
        return {at: self._by_text[one["text"]] for at, one in enumerate(passages)}

    async def ask(self, question, thread):
        return await quote_best(self, question, self.passages, thread=thread)


def quoted(answer):
    return [claim.passages[0] for claim in answer.claims]


async def test_the_newest_file_comes_before_a_better_match_elsewhere():
    library = Meanings((BACKUP, 1.1), (OLD, 0.92), (NEW, 0.9))
    assert quoted(await library.ask("How much does it cost?", FILES)) == [NEW, BACKUP]


async def test_a_file_on_another_subject_does_not():
    library = Meanings((HOTEL, 1.3), (NEW, 0.8))
    assert quoted(await library.ask("What is the hotel limit?", FILES)) == [HOTEL]


async def test_meaning_alone_finds_a_passage_in_a_file():
    answer = await Meanings((NEW, 0.8)).ask("What is the price?", FILES)
    assert quoted(answer) == [NEW] and not answer.text.startswith(OPENING)
