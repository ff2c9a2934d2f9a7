"""What exported files are called. Importing this loads no library for Word or Excel."""

import re
from typing import Literal

Format = Literal["docx", "xlsx"]

SUMMARY_NOTE = "This is the summary. The full report is in "


def file_name(title: str, format: Format) -> str:
    words = "-".join(re.findall(r"\w+", title.casefold())[:8])
    return f"{words[:60].strip('-') or 'report'}.{format}"
