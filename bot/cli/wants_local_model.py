"""For the Makefile: exits with 0 if the embedded model's runtime is needed and missing."""

import sys
from importlib.util import find_spec

from bot.settings import load_settings
from graphs.errors import Failure
from graphs.models.endpoints import hosted_endpoint

if __name__ == "__main__":
    try:
        settings = load_settings()
    except Failure:
        sys.exit(1)  # `footnote` itself will say what is wrong
    has_another = settings.llm_provider == "none" or hosted_endpoint(settings)
    sys.exit(1 if has_another or find_spec("xllamacpp") else 0)
