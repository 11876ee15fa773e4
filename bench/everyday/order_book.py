"""Matches orders to buy and sell, best price first and then oldest first."""

import bisect
import random
from collections import deque
from dataclasses import dataclass


@dataclass(slots=True)
class Order:
    trader: int
    buys: bool
    price: int
    amount: int


class Side:
    def __init__(self, sign: int) -> None:
        self.sign = sign
        self.prices: list[int] = []
        self.queues: dict[int, deque[Order]] = {}

    def add(self, order: Order) -> None:
        key = self.sign * order.price
        if key not in self.queues:
            bisect.insort(self.prices, key)
            self.queues[key] = deque()
        self.queues[key].append(order)

    def best(self) -> Order | None:
        return self.queues[self.prices[-1]][0] if self.prices else None

    def remove_best(self) -> None:
        queue = self.queues[self.prices[-1]]
        queue.popleft()
        if not queue:
            del self.queues[self.prices.pop()]


class Market:
    def __init__(self, traders: int) -> None:
        self.bids, self.offers = Side(1), Side(-1)
        self.cash = [0] * traders
        self.last_price = 1000
        self.volume = 0

    def place(self, order: Order) -> None:
        own, other = (self.bids, self.offers) if order.buys else (self.offers, self.bids)
        while order.amount and (best := other.best()) and own.sign * (order.price - best.price) >= 0:
            self.trade(order, best, min(order.amount, best.amount))
            if best.amount == 0:
                other.remove_best()
        if order.amount:
            own.add(order)

    def trade(self, order: Order, resting: Order, amount: int) -> None:
        for party in order, resting:
            party.amount -= amount
            self.cash[party.trader] += amount * resting.price * (-1 if party.buys else 1)
        self.last_price = resting.price
        self.volume += amount


def main() -> None:
    chance, market = random.Random(77), Market(50)
    for number in range(600_000):
        price = market.last_price + int(chance.random() * 21) - 10
        market.place(Order(number % 50, buys=chance.random() < 0.5, price=price, amount=chance.randrange(1, 100)))
    print(market.last_price, market.volume, max(market.cash), sum(market.cash))


main()
