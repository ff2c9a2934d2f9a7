"""Tokens to a tree, by recursive descent. From loosest to tightest:

+ -   ·   × ÷ // mod, side by side   ·   of, off   ·   sign   ·   ^   ·   % ! ° million
"""

from dataclasses import dataclass
from fractions import Fraction

from graphs.errors import Failure
from graphs.tools.arithmetic.functions import FUNCTIONS, INVERSE_TRIGONOMETRY, TRIGONOMETRY
from graphs.tools.arithmetic.numbers import PastLimit
from graphs.tools.arithmetic.tokens import SCALES, Token, tokenise

MAX_DEPTH = 40
_MAX_SUFFIXES = 2
CONSTANTS = ("pi", "e")


@dataclass(frozen=True)
class Numeral:
    text: str
    value: Fraction


@dataclass(frozen=True)
class Constant:
    name: str


@dataclass(frozen=True)
class Unary:
    operator: str  # "-", "()", "%", "!", "°" or one of SCALES
    operand: "Node"


@dataclass(frozen=True)
class Chain:
    """Operators applied left to right. It is flat, so a long sum needs no deep recursion."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]


@dataclass(frozen=True)
class FunctionCall:
    name: str
    arguments: tuple["Node", ...]


Node = Numeral | Constant | Unary | Chain | FunctionCall
_END = Token("")


def parse(text: str) -> tuple[Node, list[str]]:
    """Return the tree, and a note for each form that could be read in two ways."""
    notes: list[str] = []
    parser = _Parser(tokenise(text, notes), notes)
    tree = parser.sum()
    if parser.peek() is not _END:
        raise parser.unexpected()
    return tree, notes


def _is_percentage(node: Node) -> bool:
    return isinstance(node, Unary) and node.operator == "%"


def _chain(first: Node, rest: list[tuple[str, Node]]) -> Node:
    return Chain(first, tuple(rest)) if rest else first


def _is_power(node: Node) -> bool:
    return isinstance(node, Chain) and node.rest[0][0] == "^"


class _Parser:
    def __init__(self, tokens: list[Token], notes: list[str]) -> None:
        self.tokens = tokens
        self.notes = notes
        self.position = 0
        self.depth = 0

    def peek(self, ahead: int = 0) -> Token:
        index = self.position + ahead
        return self.tokens[index] if index < len(self.tokens) else _END

    def take(self, *texts: str) -> str:
        text = self.peek().text
        if text not in texts:
            return ""
        self.position += 1
        return text

    def starts_value(self, ahead: int = 0) -> bool:
        token = self.peek(ahead)
        return token.value is not None or token.text in ("(", *CONSTANTS, *FUNCTIONS)

    def unexpected(self) -> Failure:
        if not self.tokens:
            return Failure("There is nothing to calculate. Try something like 15% of 80.")
        if self.peek() is _END:
            return Failure("The expression ends too soon. Add the missing number or bracket.")
        return Failure(f"“{self.peek().text[:30]}” is out of place. Check the signs and brackets.")

    def sum(self) -> Node:
        first = self.product()
        rest: list[tuple[str, Node]] = []
        only_percentages = _is_percentage(first)
        while operator := self.take("+", "-"):
            term = self.product()
            only_percentages &= _is_percentage(term)
            if _is_percentage(term) and not only_percentages:
                change = "an increase" if operator == "+" else "a decrease"
                self.notes.append(f"Read the percentage as {change} on the amount before it.")
                operator += "%"
            rest.append((operator, term))
        return _chain(first, rest)

    def product(self) -> Node:
        first = self.share()
        rest: list[tuple[str, Node]] = []
        while True:
            operator = self.take("×", "÷", "//", "mod", "%")
            if operator == "%":
                self.notes.append("Read % between two numbers as the remainder (mod).")
                operator = "mod"
            elif not operator:
                if not self.starts_value() or self.peek().value is not None:
                    return _chain(first, rest)
                if rest and rest[-1][0] != "×":
                    self.notes.append("Worked left to right: a ÷ b(c) is read as (a ÷ b) × c.")
                operator = "×"
            rest.append((operator, self.share()))

    def share(self) -> Node:
        first = self.signed()
        rest: list[tuple[str, Node]] = []
        while operator := self.take("of", "off"):
            if operator == "off" and (rest or not _is_percentage(first)):
                raise Failure("“off” needs a percentage before it, as in 20% off 80.")
            rest.append((operator, self.signed()))
        return _chain(first, rest)

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise PastLimit(f"That is nested more than {MAX_DEPTH} levels deep. Do it in parts.")
        if self.take("-"):
            operand = self.signed()
            if _is_power(operand):
                self.notes.append("Took the power before the minus sign: -a^b is read as -(a^b).")
            node: Node = Unary("-", operand)
        else:
            node = self.signed() if self.take("+") else self.power()
        self.depth -= 1
        return node

    def power(self) -> Node:
        base = self.suffixed()
        if word := self.take("squared", "cubed"):
            times = 2 if word == "squared" else 3
            return Chain(base, (("^", Numeral(str(times), Fraction(times))),))
        if not self.take("^"):
            return base
        exponent = self.signed()
        if _is_power(exponent):
            self.notes.append("Took powers from the right: a^b^c is read as a^(b^c).")
        return Chain(base, (("^", exponent),))

    def suffixed(self) -> Node:
        node = self.value()
        for _ in range(_MAX_SUFFIXES):
            if self.peek().text == "%" and self.starts_value(1):
                break  # the remainder
            if self.peek().text == "degrees":
                self.tokens[self.position] = Token("°")
            if not (suffix := self.take("%", "!", "°", *SCALES)):
                break
            if suffix == "!" and self.peek().text == "!":
                raise Failure("The calculator has no double factorial. Use a single “!”.")
            node = Unary(suffix, node)
        return node

    def value(self) -> Node:
        token = self.peek()
        if token.value is not None:
            self.position += 1
            return self.with_fraction(Numeral(token.text, token.value))
        if name := self.take(*CONSTANTS):
            return Constant(name)
        if name := self.take(*FUNCTIONS):
            return self.call(name)
        if self.take("("):
            inner = self.sum()
            self.close()
            return Unary("()", inner)
        raise self.unexpected()

    def with_fraction(self, whole: Numeral) -> Node:
        """Take in a fraction that follows a whole number, as in 1 1/2."""
        top, bar, bottom = self.peek(), self.peek(1), self.peek(2)
        digits = (whole.text + top.text + bottom.text).isdigit()
        is_fraction = digits and bar.text == "÷"
        if not (is_fraction and top.value and bottom.value and top.value < bottom.value):
            return whole
        self.position += 3
        text = f"{whole.text} {top.text}/{bottom.text}"
        self.notes.append(f"Read {text} as {whole.text} + {top.text}/{bottom.text}.")
        return Numeral(text, whole.value + top.value / bottom.value)

    def close(self) -> None:
        if not self.take(")"):
            raise self.unexpected()

    def call(self, name: str) -> Node:
        start = self.position
        if self.take("("):
            arguments = [self.sum()]
            while self.take(","):
                arguments.append(self.sum())
            self.close()
        else:
            arguments = [self.signed()]

        function = FUNCTIONS[name]
        if not function.fewest <= len(arguments) <= function.most:
            example = f"{name}(8)" if function.most == 1 else f"{name}(8, 2)"
            raise Failure(f"{name} has the wrong number of arguments. Write it like {example}.")
        in_units = {"°", "pi", "radians"} & {t.text for t in self.tokens[start : self.position]}
        if name in TRIGONOMETRY and not in_units:
            self.notes.append("Read angles as radians; write 30° for degrees.")
        elif name in INVERSE_TRIGONOMETRY and Token("degrees") not in self.tokens:
            self.notes.append("The angle is in radians; degrees(…) converts it.")
        elif name == "log" and len(arguments) == 1:
            self.notes.append("Read log as base 10; ln is the natural logarithm.")
        return FunctionCall(name, tuple(arguments))
