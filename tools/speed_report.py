"""Turns what `tools/speed --json` prints into the tables and the chart of docs/performance.md. Needs matplotlib."""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import matplotlib.pyplot as plt

Samples = dict[str, dict[str, Any]]  # by interpreter


def ratio(samples: Samples, name: str, reference: str, measure: str) -> float | None:
    """The interpreter's cost as a share of the reference's, or None if it failed."""
    return None if samples[name]["failure"] else median(samples[name][measure]) / median(samples[reference][measure])


def mean(run: dict[str, Any], group: str, name: str, measure: str) -> float:
    programs = run["against"][run["reference"]][group]["speedups"]
    return geometric_mean(filter(None, (ratio(run["results"][p], name, run["reference"], measure) for p in programs)))


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    print(f"| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", end="\n\n")


def draw(run: dict[str, Any], groups: list[str], names: list[str], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "speed"})
    figure, axes = plt.subplots(figsize=(8, 3), layout="constrained")
    width = 0.8 / len(names)
    for index, name in enumerate(names):
        places = [at + (index + 0.5) * width - 0.4 for at in range(len(groups))]
        bars = axes.bar(places, [1 / mean(run, group, name, "cpu") for group in groups], width, label=name)
        axes.bar_label(bars, fmt="%.1f")
    axes.axhline(1, color="grey", linewidth=0.8, zorder=0)
    axes.set(xticks=range(len(groups)), xticklabels=groups, ylabel=f"Speed, where {run['reference']} is 1")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=len(names))
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the JSON")
    parser.add_argument("chart", type=Path, help="the picture to write")
    options = parser.parse_args()
    run = json.loads(options.run.read_text())
    reference = run["reference"]
    groups = list(run["against"][reference])
    names = [run["candidate"], *(peer for peer in run["against"] if peer != reference)]
    rows = [[group, *(f"{1 / mean(run, group, name, 'cpu'):.2f}" for name in names)] for group in groups]
    rows.append(["peak memory", *(f"{mean(run, 'overall', name, 'rss_mb'):.2f}" for name in names)])
    print_table(["Group", *names], rows)
    rows = []
    for program, samples in run["results"].items():
        costs = [ratio(samples, name, reference, "cpu") for name in names]
        speeds = [f"{1 / cost:.2f}" if cost else "fails" for cost in costs]
        memory = ratio(samples, names[0], reference, "rss_mb")
        rows.append([program, f"{median(samples[reference]['cpu']):.3f}", *speeds, f"{memory:.2f}"])
    print_table(["Program", f"{reference}, seconds", *names, f"{names[0]}'s memory"], rows)
    draw(run, groups, names, options.chart)


if __name__ == "__main__":
    main()
