"""Measures the citation check on labelled claims.

    python -m benchmarks.claims claims-wice.jsonl claims-expertqa.jsonl
    python -m benchmarks.claims claims-wice.jsonl --judge 120

Each line holds `claim`, `passages` and `supported`. With `--judge`, the model that the settings
name judges a seeded sample, half of it supported, as `footnote verify --judge` does.
"""

import argparse
import asyncio
import calendar
import json
import random
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.judge_model import judge_model
from graphs.check import claims
from graphs.check.answer import conclude
from graphs.check.inputs import CheckInput
from graphs.check.overlap import verify
from graphs.check.verdicts import Verdicts
from graphs.evidence import Passage

# What to change is found without the check's own parser, so that its blind spots count.
MONTHS = list(calendar.month_name)[1:]
FIGURE = re.compile(rf"(?<![\w.,])\d+(?:,\d{{3}})*(?:\.\d+)?|\b(?:{'|'.join(MONTHS)})\b")
CHANGES_PER_CLAIM = 5


class LabelledClaim(NamedTuple):
    claim: str
    passages: list[str]
    supported: bool

    @property
    def is_held_out(self) -> bool:
        """Claims about the same passages fall in the same half."""
        return zlib.crc32(" ".join(self.passages).encode()) % 2 == 1


def load(path: Path) -> list[LabelledClaim]:
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    return [LabelledClaim(row["claim"], row["passages"], row["supported"]) for row in rows]


def balanced_accuracy(cases: Sequence[LabelledClaim]) -> float:
    right: dict[bool, list[bool]] = {True: [], False: []}
    for case in cases:
        right[case.supported].append(verify(case.claim, case.passages).supported == case.supported)
    return sum(sum(hits) / max(len(hits), 1) for hits in right.values()) / 2


def is_marked(claim: str, texts: list[str]) -> bool:
    """Whether an answer made of the claim, citing all of its passages, has a mark."""
    passages = [
        Passage(title="", url=f"https://example.org/{n}", text=text, origin="page")
        for n, text in enumerate(texts)
    ]
    citations = "".join(f"[{n}]" for n in range(1, len(texts) + 1))
    answer = conclude(CheckInput(f"{claim.strip()} {citations}", passages), Verdicts())
    return bool(answer.unsupported)


def changed(claim: str) -> Iterator[str]:
    """The claim with another month, or with one digit of one number replaced."""
    chance = random.Random(claim)
    figures = list(FIGURE.finditer(claim))
    for figure in chance.choices(figures, k=CHANGES_PER_CLAIM) if figures else []:
        old = figure[0]
        if old in MONTHS:
            new = chance.choice([month for month in MONTHS if month != old])
        else:
            digits = [at for at, character in enumerate(old) if character.isdigit()]
            is_year = re.fullmatch(r"(?:1\d|20)\d\d", old)
            at = chance.choice(digits[2:] if is_year else digits[:2])
            others = [digit for digit in "0123456789"[at == 0 :] if digit != old[at]]
            new = old[:at] + chance.choice(others) + old[at + 1 :]
        yield claim[: figure.start()] + new + claim[figure.end() :]


def share(hits: Sequence[bool]) -> str:
    return f"{sum(hits) / max(len(hits), 1):.1%} of {len(hits)}"


def report(name: str, cases: Sequence[LabelledClaim]) -> str:
    supported = [case for case in cases if case.supported]
    alarms = [is_marked(case.claim, case.passages) for case in supported]
    caught = [
        is_marked(claim, case.passages)
        for case, alarm in zip(supported, alarms, strict=True)
        if not alarm  # or a false alarm would count as a catch
        for claim in changed(case.claim)
    ]
    cells = [name, len(cases), f"{balanced_accuracy(cases):.3f}", share(caught), share(alarms)]
    return f"| {' | '.join(map(str, cells))} |"


def sample(cases: Sequence[LabelledClaim], size: int, seed: int) -> list[LabelledClaim]:
    """As many supported claims as others, shuffled, so that their order tells nothing."""
    chance = random.Random(seed)
    groups = [[case for case in cases if case.supported is label] for label in (True, False)]
    half = min(size // 2, *map(len, groups))
    chosen = [case for group in groups for case in chance.sample(group, half)]
    return chance.sample(chosen, len(chosen))


async def report_judge(cases: Sequence[LabelledClaim], together: int, at_once: int) -> None:
    slots = asyncio.Semaphore(at_once)
    hits: dict[bool, list[bool]] = {True: [], False: []}
    unjudged = 0

    async def run(batch: Sequence[LabelledClaim]) -> None:
        nonlocal unjudged
        async with slots:
            results = await claims.verify([(one.claim, one.passages) for one in batch], models)
        for case, result in zip(batch, results, strict=True):
            hits[case.supported].append(result["supported"] == case.supported)
            unjudged += result["verdict"] is None
            print(json.dumps({"label": case.supported, **result, "claim": case.claim}), flush=True)

    async with judge_model() as models:
        await asyncio.gather(*(run(cases[at:][:together]) for at in range(0, len(cases), together)))
    accuracy = sum(sum(each) / len(each) for each in hits.values()) / 2
    print(f"Supported, accepted: {share(hits[True])}. Others, rejected: {share(hits[False])}.")
    print(f"Left to the rules for want of a usable verdict: {unjudged}.")
    print(f"Balanced accuracy: {accuracy:.3f}. The rules alone: {balanced_accuracy(cases):.3f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tuning", action="store_true", help="leave the held-out half unseen")
    parser.add_argument("--judge", type=int, metavar="N", help="have the model judge N claims")
    parser.add_argument("--together", type=int, default=1, help="claims in each request")
    parser.add_argument("--at-once", type=int, default=16, help="requests at a time")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.judge:
        for path in arguments.files:
            cases = sample(load(path), arguments.judge, arguments.seed)
            asyncio.run(report_judge(cases, arguments.together, arguments.at_once))
        return
    print("| Set | Claims | Balanced accuracy | Changed, marked | Unchanged, marked |")
    print("|---|---|---|---|---|")
    for path in arguments.files:
        cases = load(path)
        print(report(f"{path.stem}, tuning half", [one for one in cases if not one.is_held_out]))
        if not arguments.tuning:
            print(report(f"{path.stem}, held out", [one for one in cases if one.is_held_out]))
            print(report(f"{path.stem}, all", cases))


if __name__ == "__main__":
    main()
