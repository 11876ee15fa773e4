"""The graph of instance-of and inherits-from, for Graphviz."""

import subprocess

from .names import distinct_names, is_type, true_attribute

LONGEST_LABEL = 200
INHERITS = "arrowhead=empty"
INSTANCE = 'style=dashed, arrowhead=vee, color="#2563eb"'


def _quote(text: str) -> str:
    """In a label, Graphviz reads entities as well as backslashes."""
    text = text if len(text) <= LONGEST_LABEL else text[:LONGEST_LABEL] + "..."
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def graph(*objects: object) -> str:
    """Return Graphviz text for the objects, and for all the types and bases that they lead to."""
    nodes = list({id(each): each for each in objects}.values())
    numbers = {id(each): number for number, each in enumerate(nodes)}
    for each in nodes:  # which grows
        for target in *(true_attribute(each, "__bases__") if is_type(each) else ()), type(each):
            if numbers.setdefault(id(target), len(nodes)) == len(nodes):
                nodes.append(target)
    names = distinct_names(filter(is_type, nodes))

    def node(value: object) -> str:
        return f"n{numbers[id(value)]}"

    lines = [
        'graph [rankdir=BT, fontname=Helvetica, fontsize=11, label="solid: inherits from     dashed: instance of"]',
        "node [shape=box, fontname=Helvetica]",
    ]
    for each in nodes:
        if is_type(each):
            fill = ', style=filled, fillcolor="#dbeafe"' if issubclass(each, type) else ""
            lines.append(f"{node(each)} [label={_quote(names[id(each)])}{fill}]")
            lines += [f"{node(each)} -> {node(base)} [{INHERITS}]" for base in true_attribute(each, "__bases__")]
            lines.append(f"{node(each)} -> {node(type(each))} [{INSTANCE}, constraint=false]")
        else:
            lines.append(f"{node(each)} [label={_quote(names[id(type(each))] + ' instance')}, shape=ellipse]")
            lines.append(f"{node(each)} -> {node(type(each))} [{INSTANCE}]")
    return "digraph objects {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def svg(*objects: object) -> str:
    """Return the graph as SVG. This runs Graphviz's `dot`."""
    try:
        done = subprocess.run(["dot", "-Tsvg"], input=graph(*objects), capture_output=True, encoding="utf-8")
    except FileNotFoundError:
        raise OSError("SVG needs the dot command: install Graphviz") from None
    if done.returncode:
        raise OSError(f"dot failed: {done.stderr.strip()}")
    return done.stdout
