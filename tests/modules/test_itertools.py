import itertools as it
import unittest


class Tools(unittest.TestCase):
    def test_long_batches(self):
        for size in 1024, 1025, 3000, 2**63 - 1:
            expected = [tuple(range(5000)[at : at + size]) for at in range(0, 5000, size)]
            self.assertEqual(list(it.batched(range(5000), size)), expected)

    def test_batches_of_any_size(self):
        for size in 1, 31, 32, 33, 70:
            expected = [tuple(range(start, min(start + size, 96))) for start in range(0, 96, size)]
            self.assertEqual(list(it.batched(range(96), size)), expected)

    def test_chain_follows_a_list_that_changes(self):
        growing, shrinking = [1], [3, 4, 5]
        items = it.chain(growing, (), shrinking, "a", (6,))
        self.assertEqual(next(items), 1)
        growing.append(2)
        self.assertEqual((next(items), next(items)), (2, 3))
        growing.append("too late")
        shrinking.clear()
        self.assertEqual(list(items), ["a", 6])

    def test_arrangements_are_filtered_products(self):
        for size, width in it.product(range(5), range(6)):
            rows = list(it.product(range(size), repeat=width))
            self.assertEqual((len(rows), rows), (size**width, sorted(set(rows))))
            distinct = [row for row in rows if len(set(row)) == width]
            self.assertEqual(list(it.permutations(range(size), width)), distinct)
            for tool, source in ((it.combinations, distinct), (it.combinations_with_replacement, rows)):
                self.assertEqual(list(tool(range(size), width)), [row for row in source if list(row) == sorted(row)])

    def test_islice_takes_no_more_than_it_must(self):
        source = it.count()
        self.assertEqual((list(it.islice(source, 2, 9, 3)), next(source)), ([2, 5, 8], 9))

    def test_count_outgrows_a_word(self):
        self.assertEqual(list(it.islice(it.count(2**63 - 2), 3)), [2**63 - 2, 2**63 - 1, 2**63])

    def test_tee_copies_are_independent(self):
        ahead, behind = it.tee(range(500))
        self.assertEqual((sum(ahead), list(behind)), (124750, list(range(500))))

    def test_a_group_ends_when_the_next_is_taken(self):
        groups = it.groupby("aabbb")
        (_, first), (_, second) = next(groups), next(groups)
        self.assertEqual((list(first), list(second)), ([], ["b"] * 3))

    def test_simple_tools(self):
        cases = [
            (it.accumulate([1, 2], initial=5), [5, 6, 8]),
            (it.batched("abc", 2), [("a", "b"), ("c",)]),
            (it.chain("a", "", "b"), ["a", "b"]),
            (it.compress("abc", it.cycle([1, 0])), ["a", "c"]),
            (it.dropwhile(bool, [1, 0, 1]), [0, 1]),
            (it.takewhile(bool, [1, 0, 1]), [1]),
            (it.filterfalse(None, [1, 0]), [0]),
            (it.pairwise("abc"), [("a", "b"), ("b", "c")]),
            (it.starmap(pow, it.repeat([2, 3], 2)), [8, 8]),
            (it.zip_longest("ab", "c", fillvalue=0), [("a", "c"), ("b", 0)]),
        ]
        for iterator, expected in cases:
            self.assertEqual(list(iterator), expected)
