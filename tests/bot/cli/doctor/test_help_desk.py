"""What `footnote doctor` says of the help channels."""

from bot.cli.doctor.help_desk import check_help_channels
from tests.bot.cli.doctor.test_model_checks import report


async def test_it_names_each_thing_that_a_help_channel_lacks(office_with):
    office = await office_with(start=False, help_channels="CGENERAL:UBOB,CGENERAL:UX,CNONE:UBOB")
    found = await report(check_help_channels, **office.settings)
    assert "ok The model is a capable one" in found
    assert "ok I hear #general, and call Bob." in found
    assert "FAIL UX cannot own #general" in found
    assert "FAIL I cannot hear CNONE" in found
    for lack in ({"llm_small": True}, {"llm_provider": "none"}):
        found = await report(check_help_channels, **office.settings | lack)
        assert "FAIL HELP_CHANNELS needs a capable model" in found
