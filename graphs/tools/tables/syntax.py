"""A query as DuckDB parses it: what it reads, and what its columns are measured in."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from graphs.errors import Failure
from graphs.reading.sheets.table import Column

Node = dict[str, Any]

MAX_SQL = 10_000
BY_ROW = "?"  # as a unit: it differs from row to row
_ROW_MAKERS = {"range", "generate_series", "unnest"}
_KEEP_THEIR_UNIT = {"sum", "avg", "mean", "min", "max", "median", "round", "abs", "+", "-"}


def parse(engine: Any, sql: str) -> Node:
    """Return the tree of one SELECT, and refuse anything else."""
    if len(sql) > MAX_SQL:
        raise Failure(f"A query can have {MAX_SQL:,} characters at most.")
    tree: Node = json.loads(engine.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])
    if tree.get("error_type") == "parser":
        raise Failure(f"The query does not parse: {tree['error_message'][:300]}")
    if tree["error"] or len(tree["statements"]) != 1:
        raise Failure("Send one SELECT. Tables cannot be changed; for PIVOT, use FILTER (WHERE …).")
    return tree


def as_sql(engine: Any, tree: Node) -> str:
    (sql,) = engine.execute("SELECT json_deserialize_sql(?)", [json.dumps(tree)]).fetchone()
    return str(sql)


def nodes(tree: Any) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes(branch)


def tables_read(tree: Node, known: Collection[str]) -> list[str]:
    """Return the known tables that a query reads, and refuse it if it reads anything else."""
    entries = (entry for node in nodes(tree) for entry in node.get("cte_map", {}).get("map", []))
    own = {str(entry["key"]).casefold() for entry in entries}
    used = []
    for node in nodes(tree):
        function = node.get("function", {}).get("function_name")
        name = str(node.get("table_name") or function).casefold()
        is_table = node.get("type") == "BASE_TABLE"
        if is_table and name in known:
            used.append(name)
        elif (
            (is_table and name not in own)
            or (node.get("type") == "TABLE_FUNCTION" and name not in _ROW_MAKERS)
            or node.get("function_name") == "current_setting"
        ):
            raise Failure(f"A query can read only these tables: {', '.join(known)}.")
    return list(dict.fromkeys(used))


def column_name(node: Node) -> str:
    """Return the column that a node refers to, in lower case, or an empty string."""
    return str(node["column_names"][-1]).casefold() if node.get("type") == "COLUMN_REF" else ""


def names_in(tree: Node) -> set[str]:
    """Return the columns that a query names, in lower case."""
    joined = (name.casefold() for node in nodes(tree) for name in node.get("using_columns", ()))
    return {*map(column_name, nodes(tree)), *joined} - {""}


def picks_columns(tree: Node) -> bool:
    """Return True if a query picks columns by a pattern, as `sum(COLUMNS('Cost'))` does."""
    return any(node.get("type") == "STAR" and node["columns"] for node in nodes(tree))


def numbers_in(tree: Node) -> list[str]:
    """Return the numbers that a query has as constants, quoted or not."""
    texts = (str(node["literal"].get("text")) for node in nodes(tree) if "literal" in node)
    return [text for text in dict.fromkeys(texts) if re.fullmatch(r"-?\d{1,18}(\.\d{1,9})?", text)]


def operands(node: Node) -> list[Node]:
    """Return the expressions directly inside an expression."""
    named = (node.get(key) for key in ("left", "right", "child", "input", "lower", "upper"))
    arguments = (argument["expression"] for argument in node.get("arguments", ()))
    return [*filter(None, named), *node.get("children", ()), *arguments]


def with_aliases(tree: Node, columns: Mapping[str, Column]) -> dict[str, Column]:
    """Return `columns` by their own names, and by any others that the query gives them."""
    renamed = (node for node in nodes(tree) if node.get("alias") and column_name(node) in columns)
    return {**{n["alias"].casefold(): columns[column_name(n)] for n in renamed}, **columns}


def units_of(tree: Node, names: list[str], columns: Mapping[str, Column]) -> list[str]:
    """Return the unit of each column of the result. A sum keeps its unit and a product has none."""
    known = {name: BY_ROW if c.unit_column else c.unit for name, c in columns.items()}

    def unit(node: Node) -> str:
        is_kept = node.get("type") in ("OPERATOR_CAST", "OPERATOR_COALESCE")
        if is_kept or node.get("function_name") in _KEEP_THEIR_UNIT:
            inner = operands(node)[: 2 if node.get("is_operator") else 1]
            units = set(map(unit, inner))
            return units.pop() if len(units) == 1 else ""
        return known.get(column_name(node), "")

    selected = tree["statements"][0]["node"].get("select_list", [])
    for node in nodes(tree):
        if node.get("alias") and "class" in node and not any(node is each for each in selected):
            known[node["alias"].casefold()] = unit(node)
    if len(selected) == len(names) and not any(node["type"] == "STAR" for node in selected):
        return list(map(unit, selected))
    return [known.get(name.casefold(), "") for name in names]
