"""The built-in values against simple models, on seeded random input. KRAIT_ROUNDS multiplies the number of cases."""

import collections
import math
import operator
import os
import random
import struct
import unittest
from fractions import Fraction

ROUNDS = int(os.environ.get("KRAIT_ROUNDS", 1))


class Seeded(unittest.TestCase):
    def cases(self, count):
        self.random = random.Random(self.id())
        return range(count * ROUNDS)


def digits_of(number):
    """The model of a magnitude: its bytes, lowest first. Arithmetic on them needs only small ints."""
    return list(abs(number).to_bytes((number.bit_length() + 7) // 8, "little"))


def carried(columns):
    digits, carry = [], 0
    for column in [*columns, 0, 0, 0, 0]:
        carry, digit = divmod(carry + column, 256)
        digits.append(digit)
    return list(bytes(digits).rstrip(b"\0"))


class Ints(Seeded):
    def number(self, most=3000):
        """Sizes and runs of bits gather at the edges of digits, words and limbs."""
        bits = self.random.choice([30, 60, 64, 128, 256, 1920, most]) + self.random.randint(-2, 2)
        edge = (1 << bits) - (1 << self.random.randrange(bits)) + self.random.randint(-1, 1)
        return self.random.choice([edge, self.random.getrandbits(bits), self.random.randrange(3)]) * self.random.choice(
            [1, -1]
        )

    def test_sums_and_products(self):
        for _ in self.cases(300):
            a, b = self.number(600), self.number(600)
            left, right = digits_of(a), digits_of(b)
            columns = [0] * (len(left) + len(right))
            for i, x in enumerate(left):
                for j, y in enumerate(right):
                    columns[i + j] += x * y
            self.assertEqual((digits_of(a * b), a * b < 0), (carried(columns), bool(a and b) and (a < 0) != (b < 0)))
            self.assertEqual(
                digits_of(abs(a) + abs(b)), carried(map(operator.add, left + [0] * len(right), right + [0] * len(left)))
            )
            self.assertEqual(a + b - a, b)

    def test_division_roots_and_powers(self):
        for _ in self.cases(1500):
            a, b = self.number(), self.number() or 1
            quotient, remainder = divmod(a, b)
            self.assertEqual((quotient * b + remainder, quotient, remainder), (a, a // b, a % b))
            self.assertTrue(0 <= remainder < b or b < remainder <= 0)
            root = math.isqrt(abs(a))
            self.assertTrue(root * root <= abs(a) < (root + 1) ** 2)
            self.assertEqual(pow(a, 3, b), a * a * a % b)
            self.assertEqual(math.gcd(a, b) * math.lcm(a, b), abs(a * b))
            self.assertEqual(hash(abs(a)), abs(a) % (2**61 - 1))

    def test_bits(self):
        for _ in self.cases(500):
            a, b, shift = self.number(), self.number(), self.random.randrange(200)
            left, right = (n.to_bytes(400, signed=True) for n in (a, b))
            for combine in (operator.and_, operator.or_, operator.xor):
                self.assertEqual(combine(a, b), int.from_bytes(bytes(map(combine, left, right)), signed=True))
            self.assertEqual((a << shift, a >> shift, ~a), (a * 2**shift, a // 2**shift, -a - 1))

    def test_text(self):
        for _ in self.cases(300):
            a, value = self.number(), 0
            for digit in str(abs(a)):
                value = value * 10 + "0123456789".index(digit)
            self.assertEqual(value, abs(a))
            for text in (str(a), hex(a), oct(a), bin(a), f"{a:_}"):
                self.assertEqual(int(text, 0), a)


class Floats(Seeded):
    def number(self):
        (any_bits,) = struct.unpack("d", self.random.randbytes(8))
        short = self.random.randrange(10**6) / 10 ** self.random.randrange(8)
        return self.random.choice(
            [any_bits if math.isfinite(any_bits) else 0.0, short, 2.0 ** self.random.randint(-1074, 1023)]
        )

    def assert_nearest(self, value, exact):
        for neighbour in (math.nextafter(value, math.inf), math.nextafter(value, -math.inf)):
            if math.isfinite(neighbour):
                self.assertLessEqual(abs(Fraction(value) - exact), abs(Fraction(neighbour) - exact))

    def test_repr_is_the_shortest_that_reads_back(self):
        for _ in self.cases(1500):
            value = self.number()
            self.assert_nearest(value, Fraction(repr(value)))
            self.assertEqual((float(repr(value)), float.fromhex(value.hex())), (value, value))
            figures = len(repr(value).partition("e")[0].replace(".", "").strip("-0"))
            if figures > 1:
                self.assertNotEqual(float(f"{value:.{figures - 2}e}"), value)

    def test_reading_and_dividing_round_correctly(self):
        for _ in self.cases(1500):
            text = f"{self.random.getrandbits(self.random.randint(1, 120))}e{self.random.randint(-360, 260)}"
            exact = Fraction(text)
            self.assert_nearest(float(text), exact)
            self.assertEqual(exact.numerator / exact.denominator, float(text))

    def test_fixed_places(self):
        for _ in self.cases(1500):
            value, places = self.number(), self.random.randrange(25)
            exact = round(Fraction(value), places)
            self.assertEqual(Fraction(f"{value:.{places}f}"), exact)
            self.assertEqual((round(value, places), hash(value)), (float(exact), hash(Fraction(value))))


class Strings(Seeded):
    def text(self, most):
        alphabet = self.random.choice(["ab", "ab ", "a\xe9", "a\u0161b", "a\U00010061\u0161"])
        return "".join(self.random.choices(alphabet, k=self.random.randrange(most)))

    def test_searching(self):
        for _ in self.cases(2000):
            text, part = self.text(self.random.choice([9, 40, 150])), self.text(self.random.choice([3, 9])) or "a"
            for text, part in ((text, part), (text.encode(), part.encode())):
                start, end = sorted(self.random.choices(range(len(text) + 1), k=2))
                places = [at for at in range(len(text)) if list(text[at : at + len(part)]) == list(part)]
                inside = [at for at in places if start <= at <= end - len(part)] or [-1]
                self.assertEqual((text.find(part, start, end), text.rfind(part, start, end)), (inside[0], inside[-1]))
                pieces, done = [], 0
                for at in places:
                    if at >= done:
                        pieces.append(text[done:at])
                        done = at + len(part)
                pieces.append(text[done:])
                self.assertEqual((text.split(part), text.count(part)), (pieces, len(pieces) - 1))
                self.assertEqual(text.replace(part, text[:2]), text[:2].join(pieces))

    def test_order_slices_and_encodings(self):
        for _ in self.cases(2000):
            a, b, step = self.text(70), self.text(70), self.random.choice([1, 2, -1, -3])
            self.assertEqual(a < b, list(map(ord, a)) < list(map(ord, b)))
            self.assertIn((a + b)[3:50:step], {"".join([*a, *b][3:50:step])})
            self.assertEqual(a.encode(), b"".join(map(str.encode, a)))
            for codec in ("utf-8", "utf-16", "utf-32", "utf-7", "unicode_escape"):
                self.assertEqual(a.encode(codec).decode(codec), a)


class Clashing(int):
    def __hash__(self):
        return 3


class Tables(Seeded):
    def key(self):
        n = self.random.randrange(self.span)
        return self.random.choice(self.kinds)(n)

    def begin(self):
        self.span = self.random.choice([4, 20, 200])
        self.kinds = self.random.sample([int, str, str, float, lambda n: (n << 61, "a"), lambda n: Clashing(-1 - n)], 2)

    def test_dicts_keep_the_order_of_insertion(self):
        class Plain:
            pass

        for _ in self.cases(40):
            self.begin()
            table, keys, values = self.random.choice([{}, collections.OrderedDict(), vars(Plain())]), [], []
            for value in range(300):
                key, action = self.key(), self.random.randrange(20)
                at = keys.index(key) if key in keys else None
                if action == 0 and keys:
                    self.assertEqual(table.popitem(), (keys.pop(), values.pop()))
                elif action == 1:
                    table = table.copy()
                elif at is None:
                    self.assertEqual(table.setdefault(key, value), value)
                    keys.append(key)
                    values.append(value)
                elif action < 12:
                    self.assertEqual(table.pop(keys.pop(at)), values.pop(at))
                else:
                    table[key] = values[at] = value
                self.assertEqual(list(table.items()), list(zip(keys, values)))

    def test_sets(self):
        rules = {"or": operator.or_, "and": operator.and_, "xor": operator.xor, "sub": operator.gt}
        for _ in self.cases(40):
            self.begin()
            members, model = set(), []
            for _ in range(30):
                other = [self.key() for _ in range(self.random.randrange(self.span))]
                name, rule = self.random.choice(list(rules.items()))
                members = getattr(operator, f"__{self.random.choice(['', 'i'])}{name}__")(members, set(other))
                everything = model + [key for at, key in enumerate(other) if key not in model + other[:at]]
                model = [key for key in everything if rule(key in model, key in other)]
                self.assertEqual((len(members), [key for key in everything if key in members]), (len(model), model))


class Sorting(Seeded):
    def test_sorts_are_ordered_and_stable(self):
        kinds = [int, float, str, lambda n: n << 70, lambda n: (n % 3, -n), lambda n: n / 2 if n % 2 else -n, Clashing]
        for _ in self.cases(200):
            size, span = self.random.choice([5, 70, 700]), self.random.choice([3, 100, 1 << 40])
            keys, kind, reverse = [], self.random.choice(kinds), self.random.random() < 0.3
            while len(keys) < size:
                run = [kind(self.random.randint(-span, span)) for _ in range(self.random.randrange(size))]
                keys += self.random.choice([run, sorted(run), sorted(run)[::-1]])
            order = sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)
            self.assertEqual(set(order), set(range(len(keys))))
            for a, b in zip(order, order[1:]):
                self.assertTrue(a < b if keys[a] == keys[b] else (keys[a] < keys[b]) != reverse)
            self.assertEqual(repr(sorted(keys, reverse=reverse)), repr([keys[at] for at in order]))
