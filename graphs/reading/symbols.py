"""What symbol fonts show. A file stores the µ of the font Symbol as the letter m."""

import re

UNKNOWN = "[unknown symbol]"
_PRIVATE = 0xF000  # Office stores a symbol font's codes from here up


def _codes(first: int, signs: str) -> dict[int, str]:
    return dict(enumerate(signs, first))


_SYMBOL = (
    _codes(0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_")
    | _codes(0x60, "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼")
    | _codes(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑")
    | _codes(0xF1, "⟩∫")
)
_WINGDINGS = (
    {0x28: "☎", 0x2A: "✉", 0x95: "•", 0x9F: "•", 0xAB: "★", 0xD8: "•", 0xF0: "→"}
    | _codes(0x43, "👍👎")
    | _codes(0x4A, "☺😐☹")
    | _codes(0x6C, "●○■☐☐☐☐••◆••☒")
    | _codes(0xA1, "○○○◉◎○•☐")
    | _codes(0xDF, "←→↑↓↖↗↙↘←→↑↓")
    | _codes(0xFB, "✗✓☒☑")
)
_FONTS = {  # a longer name stands before one that it starts with
    "symbol": _SYMBOL,
    "wingdings2": _codes(0x4F, "✗✓☒☑☒☒") | _codes(0x95, "•••●○○") | {0x2A: "☐", 0xA3: "☐"},
    "wingdings3": {},
    "wingdings": _WINGDINGS,
    "webdings": {0x61: "✓", 0x63: "☐", 0x72: "✗"},
    "zapfdingbats": _codes(0x33, "✓✓✗✗✗✗") | _codes(0x6C, "●○■☐☐☐☐"),
}
_BOX = re.compile(r"([☐☑☒])\ufe0f?(?=(\w?))")


def symbol_font(name: str) -> str:
    """Return the symbol font that a name like "ABCDEF+Wingdings-Regular" stands for, or nothing."""
    plain = re.sub(r"[\W_]", "", name.rpartition("+")[2].partition(",")[0]).lower()
    is_unicode = plain.startswith(("symbola", "symbols"))
    return "" if is_unicode else next((font for font in _FONTS if plain.startswith(font)), "")


def is_private(letter: str) -> bool:
    """Return True for a code that means nothing without its symbol font."""
    return "\uf000" <= letter <= "\uf0ff"


def shown_in(font_name: str, text: str) -> str:
    """Return `text` as that font draws it. A sign that is not known becomes `UNKNOWN`."""
    if not (font := symbol_font(font_name)):
        return text
    codes = (ord(letter) - _PRIVATE if is_private(letter) else ord(letter) for letter in text)
    return "".join(
        _FONTS[font].get(code, UNKNOWN) if 0x20 < code <= 0xFF else chr(code) for code in codes
    )


def shown_in_pdf(font_name: str, text: str) -> str:
    """Do as `shown_in` for a PDF, which may already have turned some codes into the right signs."""
    if "OpenSymbol" in font_name:  # it stands in for any of these fonts, and has no letters
        return re.sub("[A-Za-z]", UNKNOWN, text)
    if symbol_font(font_name) == "symbol":
        return re.sub("[A-Za-z\uf000-\uf0ff]", lambda code: shown_in(font_name, code[0]), text)
    return shown_in(font_name, text)


def with_tick_boxes(text: str) -> str:
    """Write every kind of tick box as `[x]` or `[ ]`."""

    def written(box: re.Match[str]) -> str:
        mark = "[ ]" if box[1] == "☐" else "[x]"
        return f"{mark} " if box[2] else mark

    return _BOX.sub(written, text)
