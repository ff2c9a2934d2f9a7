"""The size limit on a thread's record of what it has seen, from which a watch tells what is new.

An entry is a fingerprint, or a kind and a value with a space between, such as `reported Oslo grew.`
"""

from collections import Counter
from collections.abc import Sequence

KEPT_FINGERPRINTS = 5000
KEPT_OF_A_KIND = 200


def bounded(entries: Sequence[str]) -> list[str]:
    """The latest of each kind, oldest first, so that busy pages cannot crowd out the reports."""
    counts: Counter[str] = Counter()
    kept = []
    for entry in dict.fromkeys(reversed(entries)):
        kind = entry.partition(" ")[0] if " " in entry else ""
        counts[kind] += 1
        if counts[kind] <= (KEPT_OF_A_KIND if kind else KEPT_FINGERPRINTS):
            kept.append(entry)
    return kept[::-1]
