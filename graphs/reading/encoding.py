"""Bytes to text, in whatever encoding they were saved."""

import codecs
import re
from contextlib import suppress

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# Text labelled with the first often uses characters that only the second has.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_EAST_ASIAN = ("gb18030", "cp950", "cp932", "euc_jp", "cp949")
_LATIN = ("cp1252", "cp1250", "cp1254")
_OTHER_ALPHABETS = ("cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874")
# The letters beyond ASCII that one language uses, for each Latin code page.
_ALPHABETS = {
    "cp1252": ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "àáâãçéêíóôõú", "àèéìòù", "åäæéöø"),
    "cp1250": ("ąćęłńóśźż", "áäčďéěíľňóôřšťúůýž", "áéíóöőúüű", "ăâîşţ", "čćđšž"),
    "cp1254": ("âçğıİöşü",),
}
_SAMPLE_BYTES = 64_000


def decode(data: bytes, declared: str = "") -> str:
    """Never fails. `declared` is the encoding that a header or a <meta> tag claims."""
    return data.decode(_certain(data, declared) or _guess(data), "replace")


def doubt_about(name: str, data: bytes) -> str:
    """A note for the reader if the encoding is a guess, as it is in Excel's plain CSV."""
    if _certain(data, ""):
        return ""
    return (
        f"{name} does not state its encoding, and I read it as {_guess(data)}. "
        "If names look wrong, save it as CSV UTF-8 and send it again."
    )


def _certain(data: bytes, declared: str) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if wide := _unmarked_utf16(data):
        return wide
    if _is_utf8(data.decode("utf-8", "replace")):
        return "utf-8"
    with suppress(LookupError, ValueError):
        name = codecs.lookup(declared).name
        if not name.startswith("utf"):
            data[:8].decode(name, "replace")  # some codecs, such as zip, are not for text
            return _SUPERSETS.get(name, name)
    return None


def _unmarked_utf16(data: bytes) -> str | None:
    head = data[:4000]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) <= max(len(head) / 20, 4 * min(even, odd)):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _is_utf8(text: str) -> bool:
    """A stray byte, or a character cut off at the end, does not make it another encoding."""
    broken = text.count("\ufffd")
    return not broken or len(text) - len(text.encode("ascii", "ignore")) >= 4 * broken


def _guess(data: bytes) -> str:
    if by_words := _by_shape_of_words(_sample(data)):
        return by_words
    runs = re.findall(rb"[\x80-\xff]+", _sample(data))
    # Accents stand among ASCII letters; other scripts fill whole words with high bytes.
    latin = sum(len(run) for run in runs if len(run) <= 2) >= 0.7 * sum(map(len, runs))
    if east_asian := _east_asian(_sample(data), at_least=4 if latin else 1):
        return east_asian
    if latin:
        return max(_LATIN, key=lambda encoding: _fit(b"".join(runs), encoding))

    from charset_normalizer import from_bytes

    best = from_bytes(_sample(data), cp_isolation=[*_OTHER_ALPHABETS, *_EAST_ASIAN]).best()
    return best.encoding if best else "cp1252"


def _by_shape_of_words(sample: bytes) -> str | None:
    """Settles a few Japanese or Russian names, which are too little for counting characters."""
    sample = sample.rpartition(b"\n")[0] if len(sample) == _SAMPLE_BYTES else sample
    for encoding in ("cp1251", "koi8_r"):
        words = _foreign_words(sample, encoding)
        letters = "".join(words).lower()
        is_cased = all(word.istitle() or word.islower() or word.isupper() for word in words)
        if len(letters) >= 8 and is_cased and re.fullmatch("[а-яёіїєґ]+", letters):
            common = sum(letter in "оеаинтсрвлкмдпуя" for letter in letters) / len(letters)
            vowels = sum(letter in "аеиоуыэюяёіїє" for letter in letters) / len(letters)
            if common >= 0.72 and 0.3 <= vowels <= 0.6:
                return encoding
    letters = "".join(_foreign_words(sample, "cp932"))
    # Kana and the commoner kanji start with a byte that other East Asian encodings hardly use.
    everyday = sum(letter.encode("cp932", "replace")[0] < 0x99 for letter in letters)
    is_japanese = re.fullmatch("[々ぁ-ー一-鿿\uf900-\ufaff]+", letters)
    return "cp932" if is_japanese and everyday >= max(3, len(letters) / 2) else None


def _foreign_words(sample: bytes, encoding: str) -> list[str]:
    """Runs of letters and high characters that are not plain ASCII."""
    runs = re.findall(r"[^\x00-@\[-`{-\x7f\s]+", sample.decode(encoding, "replace"))
    return [run for run in runs if not run.isascii()]


def _sample(data: bytes) -> bytes:
    """The lines that are not plain ASCII, since only they tell encodings apart."""
    return b"\n".join(line for line in data.splitlines() if not line.isascii())[:_SAMPLE_BYTES]


def _east_asian(sample: bytes, at_least: int) -> str | None:
    """The encoding that yields everyday characters. Detectors miss this on a line or two."""
    from charset_normalizer.constant import COMMON_CJK_CHARACTERS

    def everyday_share(encoding: str) -> float:
        wide = [char for char in sample.decode(encoding, "replace") if not char.isascii()]
        everyday = sum(
            char in COMMON_CJK_CHARACTERS or "ぁ" <= char <= "ー" or char in "，。、"
            for char in wide
        )
        broken = wide[:-1].count("\ufffd")
        return (everyday - 5 * broken) / len(wide) if everyday >= at_least else 0

    best = max(_EAST_ASIAN, key=everyday_share)
    return best if everyday_share(best) >= 0.3 else None


def _fit(high_bytes: bytes, encoding: str) -> int:
    """How many characters belong to a single language. Western Europe gets a head start."""
    text = high_bytes.decode(encoding, "replace")
    best_fit = max(
        sum(char in letters or char.lower() in letters for char in text)
        for letters in _ALPHABETS[encoding]
    )
    return best_fit + (text.count("£") + 1 if encoding == "cp1252" else 0)
