"""Formatting code: Black, from source, lays out two modules of Flask again at other widths."""

import black
from workload import ROUNDS, package_file, report

for number in range(ROUNDS):
    for name in "cli.py", "config.py":
        report(name, black.format_str(package_file("flask", name), mode=black.Mode(line_length=64 + 9 * number)))
