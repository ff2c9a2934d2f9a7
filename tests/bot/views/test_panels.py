from bot.sandbox.reading import text_of
from bot.views.panels import source_blocks
from graphs.sources.index.storage.reads import SourceStatus


def test_a_failed_source_comes_first_and_the_one_that_it_displaces_is_still_named():
    statuses = [SourceStatus("app"), SourceStatus("help"), SourceStatus("wiki", failure="Down.")]
    shown = text_of({"blocks": source_blocks([(status, []) for status in statuses], most=2)})
    assert shown.startswith("*wiki*")
    assert "And 1 other: help" in shown
