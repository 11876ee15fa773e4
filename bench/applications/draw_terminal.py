"""A terminal report: Rich lays out tables, trees, panels and pretty-printed data, in colour."""

import io

from rich.console import Console
from rich.panel import Panel
from rich.pretty import Pretty
from rich.table import Table
from rich.tree import Tree
from workload import ROUNDS, report, sentence, word

screen = io.StringIO()
console = Console(file=screen, width=100, force_terminal=True, color_system="truecolor")
for number in range(ROUNDS):
    table = Table("Job", "State", "Seconds", "Notes", title=f"Build {number}", row_styles=["", "dim"])
    tree = Tree(f"[bold]{word(number)}")
    for row in range(number, number + 25):
        state = "[green]passed[/]" if row % 6 else "[bold red]failed[/] :warning:"
        table.add_row(f"{word(row)}-{row}", state, f"{row * 37 % 500 / 7:.2f}", sentence(row, 4 + row % 14))
        tree.add(word(row)).add(f"[italic]{sentence(row, 3)}")
    settings = {word(i): {"limits": list(range(i, i + 9)), "path": f"/srv/{word(i + number)}"} for i in range(8)}
    console.print(table, Panel(tree, title="Steps"), Pretty(settings))
report("screen", screen.getvalue())
