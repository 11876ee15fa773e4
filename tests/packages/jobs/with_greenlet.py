"""Switches in and out of hot frames, while the classes, functions and globals that they use are replaced."""

import contextvars
import gc
import sys
import threading
import traceback
import weakref

from greenlet import GreenletExit, getcurrent, greenlet

SCALE = 3
owner = contextvars.ContextVar("owner")


class Point:
    def __init__(self, x):
        self.x = x

    def weight(self):
        return self.x * SCALE

    def __add__(self, other):
        return Point(self.x + pause(other))


def pause(value):
    return value if value % 97 else getcurrent().parent.switch(value)


def numbers(count):
    for number in range(count):
        yield pause(number)


def worker(name, depth):
    if depth:
        return worker(name, depth - 1)
    owner.set(name)
    total, drift = 0, 0.5
    try:
        raise KeyError(name)
    except KeyError:
        for number in numbers(12000):
            drift = drift * 0.5 + number
            total += (Point(number) + (number + 1)).weight() + abs(pause(number + 2)) + SCALE
            if number % 1000 == 0:
                total += sum(sorted(range(90, 99), key=pause))  # a switch with C frames on the stack
        assert sys.exception().args == (name,) and owner.get() == name
    return total, drift


def replace_something(turn):
    global SCALE, Point
    match turn % 7:
        case 0:
            SCALE = turn if turn % 2 else turn + 0.5
        case 1:
            Point.weight = lambda self: self.x - turn
        case 2:
            Point = type("Point", (Point,), {})
        case 3:
            Point.weight = lambda self: 0
            Point.weight.__code__ = (lambda self: self.x * SCALE + 1).__code__
        case 4:
            globals()["abs"] = lambda value: -value
        case 5:
            del globals()["abs"]
        case 6:
            gc.collect()


def take_turns(replaces):
    workers = [greenlet(worker) for _ in range(4)]
    results = [each.switch(f"worker {n}", n * 250) for n, each in enumerate(workers)]
    turn = 0
    while any(workers):
        for n, each in enumerate(workers):
            if each:
                results[n] = each.switch(results[n] + n)
        turn += 1
        if replaces and turn > 140 and turn % 5 == 0:
            replace_something(turn // 5 - 29)
    return results


print(take_turns(False))
thread = threading.Thread(target=lambda: print(take_turns(False)))
thread.start()
thread.join()
print(take_turns(True))


def suspended(log):
    marker = Point(1)
    log.append(weakref.ref(marker))
    try:
        for number in numbers(10**6):
            marker.x += number
    except (GreenletExit, ValueError) as error:
        log.append((type(error).__name__, [frame.name for frame in traceback.extract_tb(error.__traceback__)]))


for ending in "throw", "drop":
    log = []
    paused = greenlet(suspended)
    paused.switch(log)
    for _ in range(100):
        paused.switch(1)
    print([frame.name for frame in traceback.extract_stack(paused.gr_frame)], paused.gr_frame.f_locals["value"])
    if ending == "throw":
        paused.throw(ValueError)
    del paused
    print(log[0](), log[1:])
