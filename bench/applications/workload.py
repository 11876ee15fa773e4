"""What the application workloads share. suites/applications.toml says how to time them.

Each prints a summary of its results, which must be the same on every interpreter.
"""

import hashlib
import importlib.util
import os
import pathlib

ROUNDS = int(os.environ.get("SPEED_LOOPS", "1"))
WORDS = "amber birch cedar delta ember fjord grove heron inlet juniper kestrel larch maple nettle orchid".split()


def word(number: int) -> str:
    return WORDS[number * 7919 % 104729 % len(WORDS)]


def sentence(number: int, length: int = 8) -> str:
    return " ".join(word(number + step * step) for step in range(length))


def package_file(package: str, name: str) -> str:
    """A source file of an installed package, as realistic input."""
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    return (pathlib.Path(spec.origin).parent / name).read_text(encoding="utf-8")


def report(label: str, text: str) -> None:
    print(label, len(text), hashlib.sha256(text.encode()).hexdigest()[:16])
