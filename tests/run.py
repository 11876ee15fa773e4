"""Run the project's tests with the interpreter that runs this script, each file in a process of its own."""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from leaks import leaks_of

TESTS = Path(__file__).resolve().parent


def cases_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from cases_in(item)
        else:
            yield item


def run_again(case: unittest.TestCase) -> None:
    unittest.TestSuite([type(case)(case._testMethodName)]).run(unittest.TestResult())


def run_file(path: Path, report: Path, leaks: bool) -> None:
    """Run one file in this process, print what failed, and write the counts to `report`."""
    sys.path.insert(1, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    suite = unittest.defaultTestLoader.loadTestsFromModule(module)
    cases = list(cases_in(suite))
    result = unittest.TestResult()
    suite.run(result)
    failed = set()
    for case, text in [*result.errors, *result.failures, *((case, "passed") for case in result.unexpectedSuccesses)]:
        print(f"--- {case}\n{text}")
        failed.add(getattr(case, "test_case", case).id())
    for case in cases if leaks and not failed else []:
        if complaint := leaks_of(partial(run_again, case)):
            print(f"--- {case}\n{complaint}")
            failed.add(case.id())
    skipped = len(result.skipped)
    report.write_text(f"{max(result.testsRun - len(failed) - skipped, 0)} {len(failed)} {skipped}")


def supervise(path: Path, options: argparse.Namespace) -> tuple[int, int, int]:
    """Run one file in a child process, and return how many cases passed, failed and were skipped."""
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, ".counts")
        command = [sys.executable, __file__, "--report", str(report), *["--leaks"] * options.leaks, str(path)]
        try:
            child = subprocess.run(
                command,
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=options.timeout,
                check=False,
            )
            output, ending = child.stdout, f"exit status {child.returncode}" if child.returncode else ""
        except subprocess.TimeoutExpired as expired:
            output, ending = expired.stdout or b"", "timed out"
        passed, failed, skipped = map(int, report.read_text().split()) if report.exists() else (0, 1, 0)
    failed = failed or int(bool(ending))
    seconds = time.monotonic() - start
    line = f"{'FAIL' if failed else 'ok':4} {os.path.relpath(path)} ({passed} in {seconds:.1f} s) {ending}"
    print(line.rstrip() + ("\n" + output.decode(errors="replace") if failed else ""), flush=True)
    return passed, failed, skipped


def files_in(path: Path) -> list[Path]:
    """A folder named `slow` is left out unless it is asked for by name."""
    if not path.is_dir():
        return [path]
    return [file for file in path.rglob("test_*.py") if "slow" not in file.relative_to(path).parts]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[TESTS], help="test files or folders (default: all)")
    parser.add_argument("-j", "--jobs", type=int, default=os.process_cpu_count(), help="files to run at once")
    parser.add_argument("--leaks", action="store_true", help="repeat each test, and fail if it leaks on every run")
    parser.add_argument("--timeout", type=float, default=600, help="seconds allowed for one file")
    parser.add_argument("--report", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.report:
        run_file(options.paths[0], options.report, options.leaks)
        return 0

    files = sorted(file.resolve() for path in options.paths for file in files_in(path))
    if not files:
        parser.error("no test files found")
    with ThreadPoolExecutor(options.jobs) as pool:
        passed, failed, skipped = map(sum, zip(*pool.map(lambda file: supervise(file, options), files), strict=True))
    if skipped:
        print(f"{skipped} skipped")
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
