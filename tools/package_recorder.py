"""The pytest plugin of tools/package-tests: it appends each outcome to a file, and leaves out the cases already there.

A case is recorded as crashed when it starts, and again when it ends, so the last line about it is always true.
"""

import json
import os
from pathlib import Path
from typing import Any

RECORD = Path(os.environ["PACKAGE_TESTS_RECORD"])
_outcomes: dict[str, str] = {}


def record(case: str, outcome: str, detail: str = "") -> None:
    _outcomes[case] = outcome
    with RECORD.open("a") as file:
        print(json.dumps([case, outcome, detail]), file=file)


def pytest_collectreport(report: Any) -> None:
    if not report.passed:
        record(report.nodeid, report.outcome, report.longreprtext)


def pytest_collection_modifyitems(items: list[Any]) -> None:
    done = {json.loads(line)[0] for line in RECORD.read_text().splitlines()}
    items[:] = [item for item in items if item.nodeid not in done]


def pytest_runtest_logstart(nodeid: str) -> None:
    record(nodeid, "crashed")


def pytest_runtest_logreport(report: Any) -> None:
    if report.passed and report.when != "call" or _outcomes.get(report.nodeid) == "failed":
        return
    expected = ("xfailed" if report.skipped else "xpassed") if hasattr(report, "wasxfail") else None
    record(report.nodeid, expected or report.outcome, report.longreprtext[-4000:])
