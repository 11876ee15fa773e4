"""Bands of creatures of several kinds fight it out, turn by turn."""

import random


class Creature:
    health = 30
    armour = 1
    strength = 6

    def __init__(self, band: list[Creature]) -> None:
        self.band = band
        self.left = self.health

    @property
    def alive(self) -> bool:
        return self.left > 0

    def hurt(self, damage: int) -> None:
        self.left -= max(1, damage - self.armour)

    def pick(self, foes: list[Creature]) -> Creature:
        return foes[0]

    def act(self, foes: list[Creature], chance: random.Random) -> None:
        self.pick(foes).hurt(int(self.strength * (0.5 + chance.random())))


class Knight(Creature):
    health = 45
    armour = 3

    def hurt(self, damage: int) -> None:
        super().hurt(damage // 2 if self.left < 10 else damage)


class Archer(Creature):
    health = 22
    strength = 8

    def pick(self, foes: list[Creature]) -> Creature:
        return min(foes, key=lambda foe: foe.left)


class Healer(Creature):
    strength = 3

    def act(self, foes: list[Creature], chance: random.Random) -> None:
        for friend in self.band:
            if friend.alive and friend.left < friend.health // 2 and chance.random() < 0.5:
                friend.left += 5
                return
        super().act(foes, chance)


class Wizard(Creature):
    health = 18

    def act(self, foes: list[Creature], chance: random.Random) -> None:
        for foe in foes[:4]:
            foe.hurt(3)


def gather(chance: random.Random) -> list[Creature]:
    band: list[Creature] = []
    for _ in range(6):
        band.append(chance.choice([Creature, Knight, Archer, Healer, Wizard])(band))
    return band


def fight(first: list[Creature], second: list[Creature], chance: random.Random) -> list[Creature]:
    while True:
        for creature in first:
            if not creature.alive:
                continue
            foes = [foe for foe in second if foe.alive]
            if not foes:
                return first
            creature.act(foes, chance)
        first, second = second, first


def main() -> None:
    chance = random.Random(12)
    survivors: dict[str, int] = {}
    for _ in range(7000):
        for creature in fight(gather(chance), gather(chance), chance):
            if creature.alive:
                name = type(creature).__name__
                survivors[name] = survivors.get(name, 0) + 1
    print(sorted(survivors.items()))


main()
