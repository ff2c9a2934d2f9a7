"""The model that the settings name, for the benchmarks that have it judge."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.settings import load_settings
from graphs.models import Models


@asynccontextmanager
async def judge_model() -> AsyncIterator[Models]:
    settings = load_settings()
    async with Models(settings, settings.models_dir) as models:
        if not models.available:
            raise SystemExit(models.missing)
        yield models
