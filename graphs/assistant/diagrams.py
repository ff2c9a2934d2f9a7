"""Graphs as diagrams, drawn on this machine."""

import json
import shutil
import subprocess

from langchain_core.runnables.graph import Graph

from graphs.assistant.graph import build
from graphs.errors import Failure
from graphs.nesting import Subgraph, graphs_in

ENDS = {"__start__": "start", "__end__": "end"}


def every_graph() -> dict[str, Subgraph]:
    graphs = graphs_in(build().compile())
    return {name.rpartition("|")[2] or "assistant": graph for name, graph in graphs.items()}


def drawing(name: str) -> Graph:
    graphs = every_graph()
    if name.lower() not in graphs:
        raise Failure(f"There is no graph called {name}. There are {', '.join(graphs)}.")
    return graphs[name.lower()].builder.compile().get_graph()


def mermaid(graph: Graph) -> str:
    """Dotted arrows are choices."""
    ends = [f"  {node}([{label}])" for node, label in ENDS.items()]
    edges = [f"  {e.source} {'-.->' if e.conditional else '-->'} {e.target}" for e in graph.edges]
    return "\n".join(["graph TD", *ends, *edges])


def png(graph: Graph) -> bytes:
    if not (dot := shutil.which("dot")):
        raise Failure(
            "A PNG needs Graphviz: `apt install graphviz`, `brew install graphviz` or "
            "`winget install graphviz`. Above is the same graph as Mermaid."
        )
    lines = [
        'node [shape=box, style="rounded,filled", fillcolor="#eef3fa", fontname=Helvetica]',
        *(f"{node} [label={label}, shape=oval, fillcolor=white]" for node, label in ENDS.items()),
        *(
            f"{json.dumps(e.source)} -> {json.dumps(e.target)}{' [style=dashed]' * e.conditional}"
            for e in graph.edges
        ),
    ]
    source = "digraph {" + ";".join(lines) + "}"
    return subprocess.run(
        [dot, "-Tpng"], input=source.encode(), capture_output=True, check=True
    ).stdout
