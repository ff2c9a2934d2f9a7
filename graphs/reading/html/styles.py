"""Tells what a browser would do with an element: hide it, strike it, raise it or give it a line."""

import re
from typing import Literal

from lxml.html import HtmlElement

from graphs.reading.inline import is_blacked_out

Look = Literal["hidden", "shown", "struck", "raised", "lowered", "block", "boxes", "blacked out"]

_ZERO = r"0(?:\.0+)?(?:px|pt|r?em|%)?(?:;|!|$)"
_DECLARATIONS: dict[Look, re.Pattern[str]] = {
    "hidden": re.compile(r"(?:^|;)(?:display:none|visibility:(?:hidden|collapse)|mso-hide:all)"),
    "shown": re.compile(r"(?:^|;)(?:display:(?!none)|visibility:visible)"),
    "struck": re.compile(r"text-decoration[\w-]*:[^;]*line-through"),
    "raised": re.compile(r"vertical-align:super"),
    "lowered": re.compile(r"vertical-align:sub"),
    "block": re.compile(r"(?:^|;)display:(?:block|flex|grid|list-item|table)"),
    "boxes": re.compile(r"(?:^|;)display:(?:inline-)?(?:flex|grid)"),
}
# Only in a style attribute: a style sheet uses these for what a script fades in.
_INVISIBLE = re.compile(rf"(?:^|;)(?:opacity:{_ZERO}|(?:left|top|text-indent):-\d{{4}})")
_NO_SIZE = re.compile(rf"(?:^|;)font-size:{_ZERO}")
_BY_TAG: dict[str, Look] = {"del": "struck", "s": "struck", "strike": "struck"}
_BY_TAG |= {"sup": "raised", "sub": "lowered"}
# The classes of common frameworks, whose style sheets are not fetched.
_BY_CLASS: dict[str, set[Look]] = {
    ".line-through": {"struck"},
    ".text-decoration-line-through": {"struck"},
    ".strikethrough": {"struck"},
}
_SIMPLE_SELECTOR = re.compile(r"(?:[a-z][a-z\d]*)?[.#][\w-]+")
_FONT = re.compile(r"""font-family: *["']?([^;,"']+)""", re.IGNORECASE)
_COLOUR = re.compile(r"(?:^|;)(color|background)(?:-color)?:(black|#[\da-f]{3,6}|rgb\(0,0,0\))")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)


class HtmlStyles:
    """The rules of a page's own <style> elements that name one class or id."""

    def __init__(self, root: HtmlElement) -> None:
        self._rules = {selector: set(looks) for selector, looks in _BY_CLASS.items()}
        for sheet in root.iter("style"):
            if sheet.get("media") != "print" and sheet.getparent().tag != "noscript":
                self._learn(_COMMENT.sub("", sheet.text or ""))

    def of(self, element: HtmlElement) -> set[Look]:
        """Return an element's looks, from its tag, classes, id and attributes."""
        tag = element.tag
        looks: set[Look] = {_BY_TAG[tag]} if tag in _BY_TAG else set()
        if not element.keys():
            return looks
        names = [f".{name}" for name in element.get("class", "").split()]
        for name in [*names, f"#{element.get('id')}"]:
            looks.update(self._rules.get(name, ()), self._rules.get(tag + name, ()))
        if "shown" in looks:
            looks.discard("hidden")
        if style := "".join(element.get("style", "").lower().split()):
            own = _looks(style)
            looks = (looks - {"hidden"} if "shown" in own else looks) | own
            if _INVISIBLE.search(style) or (_NO_SIZE.search(style) and not len(element)):
                looks.add("hidden")
        if element.get("hidden") not in (None, "until-found"):
            looks.add("hidden")
        if "blacked out" in looks and element.xpath(".//*[@style or @class or @color]"):
            looks.discard("blacked out")  # what is inside may have a colour of its own
        # A tab that is not in front is there to be read, and a hidden body waits for its script.
        if tag == "body" or element.get("role") == "tabpanel":
            looks.discard("hidden")
        return looks

    def font(self, element: HtmlElement) -> str:
        """Return the font that an element names for itself."""
        found = _FONT.search(element.get("style", ""))
        return found[1] if found else str(element.get("face", ""))

    def _learn(self, sheet: str) -> None:
        """Note a style sheet's simple rules. Those inside `@media` can only show, never hide."""
        opened: list[str] = []
        for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", sheet):
            if brace == "{":
                opened.append(text.rpartition(";")[2])
            elif opened:
                selectors, looks = opened.pop(), _looks("".join(text.lower().split()))
                for selector in map(str.strip, selectors.split(",") if looks else ()):
                    if not opened and _SIMPLE_SELECTOR.fullmatch(selector):
                        self._rules.setdefault(selector, set()).update(looks)
                    elif "shown" in looks and (last := re.search(r"[.#][\w-]+$", selector[-99:])):
                        # It shows on some screens or after a click.
                        self._rules.setdefault(last[0], set()).add("shown")


def _looks(declarations: str) -> set[Look]:
    looks = {look for look, pattern in _DECLARATIONS.items() if pattern.search(declarations)}
    colours = {name: _six_digits(value) for name, value in _COLOUR.findall(declarations)}
    if is_blacked_out(colours.get("color", ""), colours.get("background", "")):
        looks.add("blacked out")
    return looks


def _six_digits(colour: str) -> str:
    digits = colour[1:] if colour[0] == "#" else "000"
    return digits if len(digits) > 3 else "".join(2 * digit for digit in digits)
