"""A sampling profile that leaves the JIT on."""

import json
import os
import time
from collections import Counter
from typing import NamedTuple, Self

import _krait

from .names import printable, table
from .setbacks import Setback, explain

OWN_FILES = (os.path.dirname(__file__) + os.sep, "<frozen runpy>")
LIBRARY_FILES = (os.path.dirname(os.__file__) + os.sep, "<frozen ")


class Function(NamedTuple):
    name: str
    file: str
    line: int


class Sample(NamedTuple):
    stack: tuple[Function, ...]  # the outermost first
    is_compiled: bool


def _tier(compiled: int, count: int) -> str:
    if not count:
        return ""
    percent = round(100 * compiled / count)
    return {0: "interpreted", 100: "compiled"}.get(percent, f"{percent}% compiled")


def _is_from_library(setback: Setback) -> bool:
    return setback.file.startswith(LIBRARY_FILES) or "/site-packages/" in setback.file


class Profile:
    """Samples all threads while a `with` block runs. The results are there once it has ended."""

    def __init__(self) -> None:
        self.samples: Counter[Sample] = Counter()
        self.setbacks: list[Setback] = []
        self.lost = 0
        self.seconds = 0.0  # of processor time

    def __enter__(self) -> Self:
        _krait.start_sampling()
        self._started = time.process_time()
        return self

    def __exit__(self, *raised: object) -> None:
        records, data, lost, setbacks = _krait.stop_sampling()
        self.seconds += time.process_time() - self._started
        self.lost += lost
        self.setbacks += explain(setbacks)
        functions = [Function(*record) for record in records]
        is_shown = [not function.file.startswith(OWN_FILES) for function in functions]
        words, at = memoryview(data).cast("H"), 0
        while at < len(words):
            is_compiled, depth = words[at : at + 2]
            stack = tuple(functions[number] for number in reversed(words[at + 2 : at + 2 + depth]) if is_shown[number])
            if stack:
                self.samples[Sample(stack, bool(is_compiled))] += 1
            at += 2 + depth

    def report(self, top: int = 20) -> str:
        """Return the `top` functions by their own time, and the JIT's setbacks, the program's own first."""
        own: Counter[Function] = Counter()
        compiled: Counter[Function] = Counter()
        total: Counter[Function] = Counter()
        for (stack, is_compiled), count in self.samples.items():
            own[stack[-1]] += count
            compiled[stack[-1]] += count * is_compiled
            total.update(dict.fromkeys(stack, count))
        count = self.samples.total()
        parts = [f"{count} samples in {self.seconds:.2f} s of processor time" + f", {self.lost} lost" * bool(self.lost)]
        rows = [
            (
                f"{own[f] / count:.1%}",
                f"{total[f] / count:.1%}",
                _tier(compiled[f], own[f]),
                f.name,
                f"{f.file}:{f.line}",
            )
            for f in sorted(total, key=lambda function: (-own[function], -total[function]))[:top]
        ]
        if rows:
            parts.append(table([("self", "total", "tier", "function", "where"), *rows], right=2))
        for title, is_deoptimisation in ("Deoptimisations", True), ("Left to the interpreter", False):
            lines = [
                printable(f"  {each.file}:{each.line} in {each.function}: {each.reason}")
                + f" ({each.times} times)" * (is_deoptimisation and each.times > 1)
                for each in sorted(self.setbacks, key=_is_from_library)
                if each.is_deoptimisation == is_deoptimisation
            ]
            if lines or is_deoptimisation:
                parts.append("\n".join([f"{title}:", *lines]) if lines else f"{title}: none")
        return "\n\n".join(parts)

    def __str__(self) -> str:
        return self.report()

    def speedscope(self, name: str = "krait") -> str:
        """Return the samples in speedscope's file format. Equal stacks are merged, so their order means nothing."""
        numbers: dict[Function, int] = {}
        stacks = [[numbers.setdefault(function, len(numbers)) for function in each.stack] for each in self.samples]
        weights = [count * self.seconds / (self.samples.total() + self.lost) for count in self.samples.values()]
        profile = {"type": "sampled", "name": name, "unit": "seconds", "startValue": 0, "endValue": sum(weights)}
        return json.dumps(
            {
                "$schema": "https://www.speedscope.app/file-format-schema.json",
                "shared": {"frames": [function._asdict() for function in numbers]},
                "profiles": [profile | {"samples": stacks, "weights": weights}],
            }
        )
