"""An illness spreads among people who wander about a town."""

import enum
import random
from dataclasses import dataclass

TOWN = 60


class Health(enum.Enum):
    WELL = enum.auto()
    ILL = enum.auto()
    IMMUNE = enum.auto()


@dataclass
class Person:
    x: int
    y: int
    health: Health = Health.WELL
    days: int = 0

    @property
    def place(self) -> tuple[int, int]:
        return self.x, self.y

    def wander(self, chance: random.Random) -> None:
        self.x = (self.x + chance.randint(-1, 1)) % TOWN
        self.y = (self.y + chance.randint(-1, 1)) % TOWN

    def become(self, health: Health) -> None:
        self.health = health
        self.days = 0

    def sleep(self) -> None:
        self.days += 1
        if self.health is Health.ILL and self.days > 9:
            self.become(Health.IMMUNE)
        elif self.health is Health.IMMUNE and self.days > 40:
            self.become(Health.WELL)


def main() -> None:
    chance = random.Random(19)
    people = [Person(chance.randrange(TOWN), chance.randrange(TOWN)) for _ in range(3000)]
    for person in people[:20]:
        person.become(Health.ILL)
    for day in range(400):
        unsafe = {person.place for person in people if person.health is Health.ILL}
        for person in people:
            if person.health is Health.WELL and person.place in unsafe and chance.random() < 0.6:
                person.become(Health.ILL)
            person.wander(chance)
            person.sleep()
        if day % 80 == 79:
            print(day, [sum(person.health is health for person in people) for health in Health])


main()
