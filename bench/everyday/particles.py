"""Balls that bounce off walls and each other, with a small vector class."""

import random
from dataclasses import dataclass


@dataclass
class Vector:
    x: float
    y: float

    def __add__(self, other: Vector) -> Vector:
        return Vector(self.x + other.x, self.y + other.y)

    def __sub__(self, other: Vector) -> Vector:
        return Vector(self.x - other.x, self.y - other.y)

    def __mul__(self, factor: float) -> Vector:
        return Vector(self.x * factor, self.y * factor)

    def dot(self, other: Vector) -> float:
        return self.x * other.x + self.y * other.y

    @property
    def length(self) -> float:
        return float((self.x**2 + self.y**2) ** 0.5)


class Ball:
    def __init__(self) -> None:
        self.position = Vector(random.uniform(5, 95), random.uniform(5, 95))
        self.velocity = Vector(random.uniform(-9, 9), random.uniform(-9, 9))
        self.radius = random.uniform(1, 2)

    def move(self, dt: float) -> None:
        self.position += self.velocity * dt
        if not 0 < self.position.x < 100:
            self.velocity.x = -self.velocity.x
        if not 0 < self.position.y < 100:
            self.velocity.y = -self.velocity.y


def collide(a: Ball, b: Ball) -> bool:
    offset = b.position - a.position
    if offset.length >= a.radius + b.radius:
        return False
    normal = offset * (1 / offset.length)
    closing = (a.velocity - b.velocity).dot(normal)
    if closing > 0:
        a.velocity -= normal * closing
        b.velocity += normal * closing
    return closing > 0


random.seed(8)
balls = [Ball() for _ in range(80)]
hits = 0
for frame in range(600):
    for ball in balls:
        ball.move(0.02)
    for i, first in enumerate(balls):
        for second in balls[i + 1 :]:
            hits += collide(first, second)
print(hits, round(sum(ball.velocity.length for ball in balls), 6))
