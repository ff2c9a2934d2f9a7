"""Reads numbers that are spelled out, in English words or Chinese characters."""

import re

from graphs.check.citations.vocabulary import NUMBER_WORDS, SCALES

_CHINESE_DIGITS = dict(zip("〇零一二两三四五六七八九", (0, 0, 1, 2, 2, *range(3, 10)), strict=True))
_CHINESE_SCALES = {
    "十": 10,
    "百": 100,
    "千": 1000,
    "万": 10**4,
    "亿": 10**8,
    "萬": 10**4,
    "億": 10**8,
}
_NEXT_WORD = re.compile(r"(?:[ -]| and )([A-Za-z]+)")
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
_COUNT = "one|two|three|four|five|six|seven|eight|nine|ten"
FRACTION = (
    rf"(?i:\b(?:(?:a|{_COUNT})[ -](?:third|quarter|fourth|fifth|tenth)s?(?= of| \w+er\b|[.,])"
    rf"|half(?! an? )|(?:{_COUNT}) (?:in|out of) (?:{_COUNT}))\b)"
    r"|[二三四五十]分之[一二三四]|一半|半数|[一二三四五六七八九]成(?![为员立本功])|\d割"
)


def percentage(fraction: str) -> float:
    """The value of a match of FRACTION."""
    if "分之" in fraction:
        return 100 * _CHINESE_DIGITS[fraction[-1]] / chinese_number(fraction[0])[0]
    if fraction[-1] in "成割":
        return 10 * int(_CHINESE_DIGITS.get(fraction[0], fraction[0]))
    first, *rest = re.split("[ -]", fraction.lower())
    last = rest[-1].removesuffix("s") if rest else "half"
    return 100 * NUMBER_WORDS.get(first, 1) / (_PARTS.get(last) or NUMBER_WORDS.get(last, 1))


def english_number(word: str, sentence: str, end: int) -> tuple[float, float, int]:
    """Reads on from "two", which stops at `end`, through "two hundred and five thousand".

    Returns the value, its precision and where it ends.
    """
    total, group = 0.0, NUMBER_WORDS.get(word, 0) or SCALES.get(word, 0)
    step = 1.0
    room = 10.0 if group >= 20 else 0  # what may still be added
    while total < 1e15 and (following := _NEXT_WORD.match(sentence, end)):
        word = following[1].lower()
        joined = following[0].startswith(" and ")
        if word in SCALES and not joined and 0 < group < 1000:
            group, step, room = group * SCALES[word], SCALES[word], SCALES[word]
            if room >= 1000:
                total, group = total + group, 0
        elif 0 < NUMBER_WORDS.get(word, 0) < room and (room > 10 or not joined):
            group += NUMBER_WORDS[word]
            step, room = 1, 10 if NUMBER_WORDS[word] >= 20 else 0
        else:
            break
        end = following.end()
    return total + group, step, end


def chinese_number(text: str) -> tuple[float, float]:
    """The value and its precision."""
    if all(character in _CHINESE_DIGITS for character in text):  # digit by digit, as years are
        return float("".join(str(_CHINESE_DIGITS[character]) for character in text)), 1
    total = group = digit = 0
    step = 1
    for part in re.findall(r"\d+|.", text):
        step = _CHINESE_SCALES.get(part, 1)
        if step == 1:
            digit = int(_CHINESE_DIGITS.get(part, part))
        elif step < 10**4:
            group, digit = group + (digit or 1) * step, 0
        elif total > step:
            total, group, digit = total + (group + digit) * step, 0, 0
        else:
            total, group, digit = (total + group + digit) * step, 0, 0
    if 0 < digit < 10 and len(text) > 2 and text[-2] in "百千万":  # 一万二 is 12,000
        digit *= _CHINESE_SCALES[text[-2]] // 10
    return total + group + digit, step
