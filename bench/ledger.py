"""Applies transactions to accounts, with exceptions, context managers and decorators."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import Any

calls: dict[str, int] = {}


class LedgerError(Exception):
    pass


class Overdrawn(LedgerError):
    def __init__(self, name: str, shortfall: int) -> None:
        super().__init__(f"{name} is short of {shortfall}")
        self.shortfall = shortfall


def counted(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        calls[function.__name__] = calls.get(function.__name__, 0) + 1
        return function(*args, **kwargs)

    return wrapper


class Account:
    def __init__(self, name: str, balance: int) -> None:
        self.name = name
        self._balance = balance
        self.saved: list[int] = []

    @property
    def balance(self) -> int:
        return self._balance

    @balance.setter
    def balance(self, value: int) -> None:
        if value < 0:
            raise Overdrawn(self.name, -value)
        self._balance = value

    def __enter__(self) -> Account:
        self.saved.append(self._balance)
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        before = self.saved.pop()
        if error is not None:
            self._balance = before


@functools.lru_cache(maxsize=256)
def fee(amount: int) -> int:
    return max(1, amount // 100)


class Bank:
    def __init__(self) -> None:
        self.accounts = {f"acct{n}": Account(f"acct{n}", 500) for n in range(50)}
        self.audited = 0

    def __getitem__(self, name: str) -> Account:
        try:
            return self.accounts[name]
        except KeyError as error:
            raise LedgerError(name) from error

    @contextmanager
    def audit(self) -> Iterator[None]:
        try:
            yield
        finally:
            self.audited += 1

    @counted
    def transfer(self, source: str, target: str, *, amount: int, charge: bool = False) -> None:
        with self.audit(), self[source] as payer, self[target] as payee:
            payee.balance += amount
            payer.balance -= amount + (fee(amount) if charge else 0)


def main() -> None:
    bank = Bank()
    failures = {"overdrawn": 0, "unknown": 0, "garbled": 0}
    for n in range(130_000):
        line = f"acct{n * 7 % 53} acct{n * n % 51} {'x' if n % 17 == 0 else ''}{n * 31 % 400}"
        try:
            source, target, amount = line.split()
            bank.transfer(source, target, amount=int(amount), charge=n % 50 == 0)
        except Overdrawn as error:
            failures["overdrawn"] += error.shortfall > 0
        except LedgerError:
            failures["unknown"] += 1
        except ValueError:
            failures["garbled"] += 1
        with suppress(AttributeError):
            failures["unknown"] += getattr(bank, "audited" if n % 9 else "closed") < 0
    print(failures, calls, bank.audited, sum(account.balance for account in bank.accounts.values()))


main()
