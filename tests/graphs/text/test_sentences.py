import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from graphs.text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rose 3.5% in May.", "Why?", "Nobody knows!"],
        ["Dr. J. R. Smith of Acme Inc. met the U.S. Navy on Jan. 5.", "He left."],
        ["She moved to the U.S.", "The move paid off."],
        ["See example.com/a.html, e.g. Fig. 2.", "Then stop."],
        ['He said "Go."', '"Why?" she asked.'],
        ["Tea is old.[1]", "So is rice. [2][3]", "So is salt [4].", "**It is.**", "Yes."],
        ["**Joe R.** Lansdale wrote it.", "So did *Joe R.* Smith, _J. Doe_ and Ł. Nowak."],
        ["**Yes. It is open.**", "It has **two doors. Both** are red.", "Go."],
        ["It is 2**3.", "That is not 4**2."],
        ["Water boils at 100 °C.", "Ice melts."],
        ["Er kam am 3. Oktober 1990, z. B. mit dem Zug.", "Sie blieb."],
        ["A line that is wrapped at the\nHudson river.", "Next."],
    ],
)
def test_sentences_come_back_word_for_word(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


NAMES = st.builds(
    "{0}{1} {2}.{0} {3}".format,
    st.sampled_from(["", "*", "**", "_", "__"]),
    st.sampled_from(["Joe", "Mary", "Dr."]),
    st.sampled_from(["R", "A", "É", "Š", "J. R"]),
    st.sampled_from(["Lansdale", "O'Neill", "van Dyke", "Öst"]),
)
BOLD = st.builds(
    "{0}{1}{2} {1}{0}".format,
    st.sampled_from(["**", "__"]),
    st.sampled_from(["Yes", "The *first* one", "12"]),
    st.sampled_from([".", "!", "?", "。", ". [1]"]),
)
SENTENCES = st.lists(NAMES | BOLD, min_size=1, max_size=3).map(
    lambda parts: f"It names {' and '.join(parts)} here."
)


@seed(1)
@given(st.lists(SENTENCES, max_size=4))
def test_no_sentence_ends_at_an_initial_or_inside_bold_text(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_chinese_needs_no_spaces():
    sentences = ["人口为1.2万。[1]", "他说：“真的吗？”", "是的！"]
    assert split_sentences("".join(sentences)) == sentences


def test_headings_items_and_paragraphs_stand_alone():
    text = "# Tea\nit is old\n\n1. Boil water\n2. Wait\n- Pour\nHistory\nTea came from China."
    assert split_sentences(text) == [line for line in text.splitlines() if line]


@given(st.text(alphabet="aA1 .!?。\n[]\"'中-#") | st.text())
def test_nothing_but_space_is_lost(text):
    sentences = split_sentences(text)
    assert all(sentence and sentence in text for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


@pytest.mark.parametrize("unit", [".", " ", "\n", "[1]", "a"])
def test_a_long_run_of_one_thing_is_one_sentence(unit):
    assert len(split_sentences("x." + unit * 100_000)) == 1
