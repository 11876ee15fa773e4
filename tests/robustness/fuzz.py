"""Run libFuzzer on the targets of fuzz_targets.py, seeded from the literals and the functions of the project's tests.

Run it with krait-fuzz, which `make fuzz` builds. The corpus and any input that fails stay in the folder given.
"""

import argparse
import ast
import functools
import hashlib
import importlib._bootstrap_external as importlib_files
import json
import marshal
import os
import pickle
import random
import re
import signal
import subprocess
import sys
import warnings
from pathlib import Path

from fuzz_targets import CODECS, TARGETS, VALUES, codes_in

TESTS = Path(__file__).resolve().parent.parent
LONGEST_INPUT = 600


@functools.cache
def material(*patterns):
    """The string literals, the other literal values and the short functions of some test files."""
    strings, values, functions = [], [], []
    for path in sorted(path for pattern in patterns for path in TESTS.glob(pattern)):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes)):
                strings.append(
                    node.value.encode("utf-8", "surrogatepass") if isinstance(node.value, str) else node.value
                )
            elif isinstance(node, (ast.List, ast.Tuple, ast.Dict, ast.Set)):
                values += attempt(ast.literal_eval, node)
            elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.end_lineno - node.lineno < 12:
                functions.append(ast.unparse(node).encode())
    return strings, values + VALUES, functions


def attempt(function, *arguments):
    try:
        return [function(*arguments)]
    except Exception:
        return []


def each(function, items):
    return [result for item in items for result in attempt(function, item)]


def seeds_of(name):
    if name in ("source", "marshal", "cache", "bytecode"):
        strings, values, functions = material("compiler/test_*.py", "runtime/test_marshal.py")
        codes = each(lambda text: compile(text, "", "exec"), strings + functions)
        return {
            "source": lambda: strings + functions,
            "marshal": lambda: each(marshal.dumps, values + codes) + strings[::9],
            "cache": lambda: each(lambda code: bytes(importlib_files._code_to_timestamp_pyc(code)), codes),
            "bytecode": lambda: each(
                lambda code: bytes([len(code.co_exceptiontable)]) + code.co_exceptiontable + code.co_code,
                [inner for code in codes for inner in codes_in(code)],
            ),
        }[name]()
    files = {
        "regex": ["modules/test_re.py"],
        "regex-code": ["modules/test_re.py"],
        "format": ["types/test_format.py"],
        "number": ["types/test_float.py", "types/test_int.py", "modules/test_datetime.py"],
        "codecs": ["types/test_codecs.py"],
        "struct": ["modules/test_numeric.py", "modules/test_formats.py"],
    }
    strings, values, _ = material(*files.get(name, ["modules/test_formats.py"]))
    match name:
        case "regex":
            return [pattern + b"\0" + subject + b"\0\\1" for pattern, subject in zip(strings, strings[1:])]
        case "regex-code":
            return each(
                lambda text: bytes(min(word, 255) for word in re._compiler._code(re._parser.parse(text), 0)), strings
            )
        case "json":
            return strings + each(lambda value: json.dumps(value).encode(), values)
        case "pickle":
            values = [*values, range(3), {1: re.I}, bytearray(2)]
            return strings + [
                data for version in range(6) for data in each(lambda value: pickle.dumps(value, version), values)
            ]
        case "csv":
            return [bytes([at % 256]) + text for at, text in enumerate(strings)]
        case "codecs":
            sample = "a+\\\xe9\u3042\u4e00\uac00\u304b\u309a\U00020089"
            encoded = [bytes([at, 2]) + sample.encode(codec, "ignore") for at, codec in enumerate(CODECS)]
            return encoded + [bytes([at % 256, at % 7]) + text for at, text in enumerate(strings)]
    return strings


def seeds(name):
    warnings.simplefilter("ignore")
    return sorted({data for data in seeds_of(name) if len(data) <= LONGEST_INPUT})


class Overtime(Exception):
    pass


def overtime(number, frame):
    raise Overtime


def guarded(name):
    """The target, raising only for a fault. An input may rightly ask for endless work, so a signal cuts it short."""
    target = TARGETS[name]
    signal.signal(signal.SIGVTALRM, overtime)
    warnings.simplefilter("ignore")

    def run(data):
        try:
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
                target(data)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except SystemError, AssertionError:
            raise
        except Exception:
            pass

    return run


def mutants(name, count, seed=0):
    """Blind changes to the seeds, for a build without libFuzzer."""
    chance, inputs = random.Random(seed), seeds(name)
    for _ in range(count):
        data = bytearray(chance.choice(inputs))
        for _ in range(chance.randrange(4)):
            at = chance.randrange(len(data) + 1)
            data[at : at + chance.randrange(3)] = chance.choice([chance.randbytes(1), chance.choice(inputs)[-4:], b""])
        yield bytes(data)


def fuzz(name, options):
    corpus = options.folder / name
    if not corpus.exists():
        corpus.mkdir(parents=True)
        for data in seeds(name):
            (corpus / hashlib.sha1(data).hexdigest()).write_bytes(data)
    flags = [
        f"-max_len={LONGEST_INPUT}",
        f"-artifact_prefix={corpus}-",
        "-timeout=0",
        "-report_slow_units=1000000",
        "-print_final_stats=1",
    ]
    flags.append("-malloc_limit_mb=1000000000")  # a huge request is refused, and that is no fault
    start = os.times()
    with open(f"{corpus}.log", "w+", errors="replace") as log:
        command = [sys.executable, "-Xjit=off", __file__, "--inside", name, str(options.seconds), *flags, corpus]
        environment = os.environ | {"ASAN_OPTIONS": "max_allocation_size_mb=32:quarantine_size_mb=32"}
        status = subprocess.run(command, stderr=log, env=environment, check=False).returncode
        log.seek(0)
        text = log.read()
    seconds = sum(os.times()[2:4]) - sum(start[2:4])
    inputs, edges = ([0, *re.findall(rf"{label}: +(\d+)", text)][-1] for label in ("executed_units", " cov"))
    outcome = f"FAILED, see {log.name}" if status else "ok"
    print(f"{name}: {seconds:.0f} seconds, {inputs} inputs, {edges} edges: {outcome}", flush=True)
    return bool(status)


def main():
    if sys.argv[1:2] == ["--inside"]:
        import _fuzzer

        name, seconds, *flags = sys.argv[2:]
        return _fuzzer.run(guarded(name), int(seconds), [os.fsencode(text) for text in (name, *flags)])
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="To repeat one input: krait-fuzz -Xjit=off fuzz.py --inside TARGET 0 FILE"
    )
    parser.add_argument("targets", nargs="*", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=1200, help="of processor time, for each target")
    parser.add_argument("--folder", type=Path, default=Path(sys.executable).with_name("corpus"))
    options = parser.parse_args()
    return int(sum(fuzz(name, options) for name in options.targets or TARGETS) > 0)


if __name__ == "__main__":
    sys.exit(main())
