"""A type check: mypy, from source and with no cache, on a generated module with a few mistakes."""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, FileFinder

import librt
from mypy import api
from workload import ROUNDS, report, word

PART = """
class {name}(Generic[T]):
    def __init__(self, items: Iterable[T], label: str | None = None) -> None:
        self.items, self.label = list(items), label
    def group(self, key: Callable[[T], str]) -> dict[str, list[T]]:
        groups: dict[str, list[T]] = {{}}
        for item in self.items:
            groups.setdefault(key(item), []).append(item)
        return groups

def total_{number}(box: {name}[int]) -> int:
    sizes = sorted((len(group), name) for name, group in box.group(str).items())
    return sum(size for size, _ in sizes) + {ending}
"""

# tools/speed hides compiled modules, but mypy has no Python version of these.
for folder in librt.__path__:
    sys.path_importer_cache[folder] = FileFinder(folder, (ExtensionFileLoader, EXTENSION_SUFFIXES))

source = "from typing import Callable, Generic, Iterable, TypeVar\nT = TypeVar('T')\n"
for number in range(ROUNDS):
    ending = "len(box.label)" if number % 10 == 0 else "len(box.label or '')"
    source += PART.format(name=f"{word(number).title()}{number}", number=number, ending=ending)
options = ["--strict", "--no-site-packages", "--python-version=3.12", f"--cache-dir={os.devnull}", "--config-file="]
messages, errors, status = api.run([*options, "-c", source])
print(status, errors, messages.splitlines()[-1])
report("messages", messages)
