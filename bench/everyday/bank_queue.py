"""A discrete-event simulation of customers and tellers."""

import heapq
import math
import random
from collections import deque


class Customer:
    def __init__(self, number: int, arrival: float) -> None:
        self.number = number
        self.arrival = arrival
        self.waited = 0.0


class Bank:
    def __init__(self, tellers: int, seed: int) -> None:
        self.free = tellers
        self.line: deque[Customer] = deque()
        self.events: list[tuple[float, int, str, Customer]] = []
        self.now = 0.0
        self.count = 0
        self.chance = random.Random(seed)
        self.waits: list[float] = []

    def schedule(self, delay: float, kind: str, customer: Customer) -> None:
        self.count += 1
        heapq.heappush(self.events, (self.now + delay, self.count, kind, customer))

    def serve(self, customer: Customer) -> None:
        self.free -= 1
        customer.waited = self.now - customer.arrival
        self.schedule(self.chance.expovariate(0.3), "leave", customer)

    def run(self, until: float) -> None:
        self.schedule(0.0, "arrive", Customer(0, 0.0))
        while self.now < until:
            self.now, _, kind, customer = heapq.heappop(self.events)
            if kind == "arrive":
                gap = self.chance.expovariate(1.0)
                self.schedule(gap, "arrive", Customer(customer.number + 1, self.now + gap))
                self.line.append(customer)
            else:
                self.free += 1
                self.waits.append(customer.waited)
            while self.free and self.line:
                self.serve(self.line.popleft())


for tellers in (4, 5, 6):
    bank = Bank(tellers, tellers)
    bank.run(200_000)
    mean = sum(bank.waits) / len(bank.waits)
    spread = math.sqrt(sum((wait - mean) ** 2 for wait in bank.waits) / len(bank.waits))
    print(f"{tellers} tellers: {mean:.3f} +- {spread:.3f}")
