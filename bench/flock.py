"""Simulates a flock, with a vector class, operators, properties and inheritance."""

import math
from abc import ABC, abstractmethod
from random import Random
from typing import Self


class Vector:
    __slots__ = ("x", "y")

    def __init__(self, x: float = 0.0, y: float = 0.0) -> None:
        self.x = x
        self.y = y

    def __add__(self, other: Vector) -> Vector:
        return Vector(self.x + other.x, self.y + other.y)

    def __sub__(self, other: Vector) -> Vector:
        return Vector(self.x - other.x, self.y - other.y)

    def __mul__(self, factor: float) -> Vector:
        return Vector(self.x * factor, self.y * factor)

    def __abs__(self) -> float:
        return math.sqrt(self.x**2 + self.y**2)

    @classmethod
    def towards(cls, angle: float) -> Self:
        return cls(math.cos(angle), math.sin(angle))


class Animal(ABC):
    top_speed = 2.0

    def __init__(self, position: Vector, velocity: Vector) -> None:
        self.position = position
        self.velocity = velocity
        self.travelled = 0.0

    @property
    def speed(self) -> float:
        return abs(self.velocity)

    @abstractmethod
    def steer(self, near: list[Animal]) -> Vector: ...

    def move(self, push: Vector, *, step: float = 1.0) -> None:
        self.velocity += push
        if self.speed > self.top_speed:
            self.velocity *= self.top_speed / self.speed
        self.position += self.velocity * step
        self.position.x %= 100.0
        self.position.y %= 100.0
        self.travelled += self.speed * step


class Starling(Animal):
    def steer(self, near: list[Animal]) -> Vector:
        push = Vector()
        for other in near:
            gap = other.position - self.position
            if isinstance(other, Hawk) or abs(gap) < 2.0:
                push -= gap * 0.05
            else:
                push += gap * 0.002 + (other.velocity - self.velocity) * 0.01
        return push


class Hawk(Animal):
    top_speed = 2.5

    def steer(self, near: list[Animal]) -> Vector:
        prey = min(near, key=lambda other: abs(other.position - self.position), default=self)
        return (prey.position - self.position) * 0.1

    def move(self, push: Vector, *, step: float = 1.0) -> None:
        super().move(push, step=step * 0.9)


def main() -> None:
    rng = Random(3)
    animals = [
        (Starling if n % 15 else Hawk)(Vector(rng.uniform(0, 100), rng.uniform(0, 100)), Vector.towards(n))
        for n in range(90)
    ]
    for _ in range(150):
        pushes = [a.steer([b for b in animals if b is not a and abs(b.position - a.position) < 12]) for a in animals]
        for animal, push in zip(animals, pushes, strict=True):
            animal.move(push, step=0.5)
    print(f"{sum(a.travelled for a in animals):.3f}", round(max(a.speed for a in animals), 3))


main()
