"""Writes an equation from Word (OMML) or a web page (MathML) on one line, with its brackets."""

import re
from typing import Any

from graphs.reading.inline import lowered, raised

UNREAD = "[equation not read]"
_ONE_TERM = re.compile(r"[\d.,]+|\w[⁰¹²³⁴-⁹₀-₉]*|\([^()]*\)")
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
_UNSHOWN = ("annotation", "annotation-xml", "mphantom", "del")
_MAX_DEPTH = 60

Element = Any  # of lxml


def equation(element: Element) -> str:
    return " ".join(_written(element, 0).split())


def _written(element: Element, depth: int) -> str:
    name = _name(element)
    if name.endswith("Pr") or name in _UNSHOWN:
        return ""
    if depth > _MAX_DEPTH:
        return UNREAD
    if not len(element):
        return re.sub("[\u2061-\u2064]", " ", element.text or "")
    children = [child for child in element if not _name(child).endswith("Pr")]
    parts = [_written(child, depth + 1) for child in children]
    match name, parts:
        case "f" | "mfrac", [above, below]:
            if _setting(element, "type", "") == "noBar" or element.get("linethickness") == "0":
                return f"{above} over {below}"
            fraction = f"{_grouped(above)}/{_grouped(below)}"
            neighbours = (_text_of(element.getprevious())[-1:], _text_of(element.getnext())[:1])
            is_touched = any(sign.isalnum() or sign in ("/", "(", ")") for sign in neighbours)
            return f"({fraction})" if is_touched else fraction
        case ("rad", [degree, inner]) | ("mroot", [inner, degree]):
            return f"{_ROOTS.get(degree) or raised(degree) + '√'}({inner})"
        case "msqrt", _:
            return f"√({''.join(parts)})"
        case "sSup" | "msup" | "limUpp", [base, above]:
            return _base(base) + raised(above)
        case "sSub" | "msub" | "limLow" | "munder", [base, below]:
            return base + lowered(below)
        case "sSubSup" | "msubsup" | "munderover", [base, below, above]:
            return _base(base) + lowered(below) + raised(above)
        case "sPre", [below, above, base]:
            return lowered(below) + raised(above) + base
        case "nary", [below, above, inner]:
            return f"{_setting(element, 'chr', '∫')}{lowered(below)}{raised(above)} ({inner})"
        case "d", _:
            inner = _setting(element, "sepChr", "|").join(parts)
            return _setting(element, "begChr", "(") + inner + _setting(element, "endChr", ")")
        case "mfenced", _:
            return f"{element.get('open', '(')}{', '.join(parts)}{element.get('close', ')')}"
        case "func", [function, argument]:
            return function + (argument if argument.startswith("(") else f"({argument})")
        case "acc" | "bar", [base]:
            usual = "\u0302" if name == "acc" else "\u0305"  # a hat, or a line above
            return _grouped(base) + _setting(element, "chr", usual)
        case "m" | "eqArr" | "mtable" | "oMathPara", _:
            return "; ".join(parts)
        case "mr" | "mtr", _:
            return ", ".join(parts)
    return "".join(parts)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


def _setting(element: Element, name: str, default: str) -> str:
    """Return one of the properties that Word keeps in an element's `…Pr` child."""
    holders = (child for child in element if _name(child).endswith("Pr"))
    found = (setting for holder in holders for setting in holder if _name(setting) == name)
    return next(("".join(setting.attrib.values()) for setting in found), default)


def _grouped(text: str) -> str:
    """Put brackets around anything but a single term."""
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _base(text: str) -> str:
    """Put brackets around the base of a power, if it needs them."""
    return text if text.isalnum() or text.endswith((")", "]")) or not text else _grouped(text)
