"""Other ways to read a query over blank cells, where SQL's NULL would drop rows without a word.

Each rule rewrites a parsed query in place, and returns the columns whose blanks it dealt with.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from graphs.reading.sheets.table import Column
from graphs.tools.tables.syntax import Node, column_name, names_in, nodes, operands, parse

_PASS_NULL_ON = {"sum", "round", "abs", "lower", "upper", "trim", "contains", "starts_with"}
_NULL_TESTS = {"OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL", "OPERATOR_COALESCE"}
_NEGATIONS = {"COMPARE_NOTEQUAL", "COMPARE_NOT_IN", "OPERATOR_NOT"}


class BlankFiller:
    def __init__(self, engine: Any, columns: Mapping[str, Column]) -> None:
        """`columns` are those that may be NULL, by their names in the query."""
        self._engine, self._columns = engine, columns

    def as_nothing(self, tree: Node) -> list[Column]:
        """The usual rule: as in a spreadsheet, a blank adds nothing and is "not cancelled"."""

        def applies(node: Node) -> bool:
            is_negation = node.get("type") in _NEGATIONS
            is_empty = any(each.get("literal", {}).get("text") == "" for each in operands(node))
            return is_negation or is_empty or _is_call(node, "+", "-", "||", "!~~", "!~~*")

        return self._fill(tree, applies, {"number": "0", "VARCHAR": "''"})

    def as_matching(self, tree: Node) -> list[Column]:
        """Compare a blank number as 0, and let a blank date meet any condition."""
        filled = self._fill(tree, _is_comparison, {"number": "0"})
        for node in list(filter(_is_comparison, nodes(tree))):
            named = (self._columns.get(name) for name in names_in(node))
            if dates := [each for each in named if each and each.type in ("DATE", "TIMESTAMP")]:
                self._coalesce(node, "true")
                filled += dates
        return filled

    def as_something(self, tree: Node) -> list[Column]:
        """Give a blank in a product or a span of time any value, to see if it cost a row."""
        some_day = "DATE '1970-01-01'"
        values = {"number": "1", "DATE": some_day, "TIMESTAMP": some_day}
        return self._fill(
            tree, lambda n: _is_call(n, "*", "/", "-", "date_diff", "datediff"), values
        )

    def as_missing(self, tree: Node) -> list[Column]:
        """Give a value to the blanks of a nearly full column, since a sum may be missing them."""
        gaps = {name: column for name, column in self._columns.items() if column.has_gaps}
        return BlankFiller(self._engine, gaps)._fill(tree, _is_sum, {"number": "987654321"})

    def _fill(
        self, tree: Node, applies: Callable[[Node], bool], values: Mapping[str, str]
    ) -> list[Column]:
        """Put a value, chosen by its type, in place of each blank in the expressions that apply."""
        filled = []
        for node in [node for node in nodes(tree) if "class" in node and applies(node)]:
            for reference in list(_references(node)):
                column = self._columns.get(column_name(reference))
                if column and (value := values.get("number" if column.is_number else column.type)):
                    self._coalesce(reference, value)
                    filled.append(column)
        return filled

    def _coalesce(self, node: Node, value: str) -> None:
        """Turn a node into `coalesce(node, value)`."""
        query = parse(self._engine, f"SELECT coalesce(NULL, {value})")
        wrapper = query["statements"][0]["node"]["select_list"][0]
        wrapper["children"][0], wrapper["alias"] = node | {"alias": ""}, node["alias"]
        node.clear()
        node.update(wrapper)


# Each with the words for the usual result, and for its own if that is worth giving.
OTHER_RULES = (
    (BlankFiller.as_matching, ("without those rows", "with them")),
    (BlankFiller.as_something, ("without the blanks", "")),
    (BlankFiller.as_missing, ("without the blanks", "")),
)


def keep_unmatched(tree: Node, sizes: Mapping[str, int]) -> bool:
    """Make each inner join keep all the rows of its larger side. Return True if there was one."""
    joins = [n for n in nodes(tree) if n.get("join_type") == "INNER" and n["ref_type"] != "CROSS"]
    for join in joins:
        left, right = (
            sizes.get(join[side].get("table_name", "").casefold()) for side in ("left", "right")
        )
        join["join_type"] = "RIGHT" if left and right and right > left else "LEFT"
    return bool(joins)


def _is_call(node: Node, *names: str) -> bool:
    return node.get("function_name") in names


def _is_sum(node: Node) -> bool:
    return _is_call(node, "sum", "avg")


def _is_comparison(node: Node) -> bool:
    return str(node.get("type")).startswith("COMPARE_") and "DISTINCT" not in node["type"]


def _references(node: Node) -> Iterator[Node]:
    """Yield the columns whose NULL would make this expression NULL."""
    inner = operands(node)
    if node["type"] == "SUBQUERY" and node["subquery_type"] == "ANY":  # NOT IN (SELECT …)
        inner += node["subquery"]["node"].get("select_list", [])
    for each in inner:
        is_opaque = "function_name" in each and not (
            each.get("is_operator") or _is_call(each, *_PASS_NULL_ON)
        )
        if column_name(each):
            yield each
        elif not is_opaque and each["type"] not in _NULL_TESTS:
            yield from _references(each)
