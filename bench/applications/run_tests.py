"""A test run: pytest collects and runs a generated suite with fixtures, parameters and a few failures."""

import contextlib
import io
import pathlib
import tempfile

import pytest
from workload import ROUNDS, report, word

MODULE = """
import pytest

@pytest.fixture
def basket():
    items = {{"{name}": 3, "bread": 2}}
    yield items
    items.clear()

class TestBasket:
    @pytest.mark.parametrize("count", range(12))
    def test_adding(self, basket, count):
        basket["{name}"] += count
        assert sum(basket.values()) == 5 + count

    def test_missing(self, basket):
        with pytest.raises(KeyError, match="milk"):
            basket["milk"]

@pytest.mark.parametrize("text", ["{name}", "", "a b"])
@pytest.mark.parametrize("width", [0, 9])
def test_padding(text, width, monkeypatch):
    monkeypatch.setenv("WIDTH", str(width))
    assert text.center(width).strip() == text

@pytest.mark.skipif({number} % 5 != 0, reason="only some modules fail")
def test_wrong(basket):
    assert basket == {{"{name}": 4, "bread": 2}}
"""


class Outcomes:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.lines.append(f"{report.nodeid} {report.when} {report.outcome}")


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for number in range(ROUNDS):
        pathlib.Path(f"test_shop{number}.py").write_text(MODULE.format(name=word(number), number=number))
    outcomes = Outcomes()
    with contextlib.redirect_stdout(io.StringIO()):
        status = pytest.main(["-q", "-p", "no:cacheprovider", "--disable-plugin-autoload"], [outcomes])
print("status", int(status), "reports", len(outcomes.lines))
report("outcomes", "\n".join(outcomes.lines))
