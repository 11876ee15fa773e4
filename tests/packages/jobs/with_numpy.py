import ctypes
import io
import pickle
import tracemalloc

import numpy as np

memory = bytearray(range(16))
shared = np.frombuffer(memory, np.uint8)
shared[0], memory[1] = 200, 201
assert (memory[0], shared[1]) == (200, 201)
assert shared.ctypes.data == ctypes.addressof(ctypes.c_char.from_buffer(memory))

random = np.random.default_rng(7)
matrix, vector = random.normal(size=(40, 40)), random.normal(size=40)
assert np.allclose(matrix @ np.linalg.solve(matrix, vector), vector)
print(np.linalg.eigvalsh(matrix + matrix.T)[:3].round(8), np.fft.rfft(vector)[:2].round(8))

records = np.array([("b", 2, 0.5), ("a", 3, 1.5)], dtype=[("name", "U4"), ("count", "i4"), ("share", "f8")])
print(np.sort(records, order="name"), memoryview(records).format)
print(np.array(["été", "snake"], dtype=np.dtypes.StringDType()) + "!")
print(np.datetime64("2024-02-28") + np.timedelta64(2, "D"))
assert np.array([10**30, 1], dtype=object).sum() == 10**30 + 1

saved = io.BytesIO()
np.savez_compressed(saved, matrix=matrix)
saved.seek(0)
assert (np.load(saved)["matrix"] == pickle.loads(pickle.dumps(matrix, 5))).all()

position, total = np.zeros(3), 0.0
for step in range(6000):
    position += vector[step % 37 : step % 37 + 3] * 0.5
    total += position[step % 3] * 2 + float(np.dot(position, position)) ** 0.5
print(round(total, 3), np.vectorize(lambda x: x * x + 1)(np.arange(5000)).sum())


class Metres(np.ndarray):
    def __array_ufunc__(self, ufunc, method, *inputs):
        return f"{ufunc.__name__} of {len(inputs)}"


print(np.ones(2).view(Metres) + 1)


def peak_in_arrays(function, array):
    tracemalloc.start()
    function(array)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / array.nbytes)


def keeps_its_variable(array):
    doubled = array * 2
    more = doubled + 1
    assert (doubled[0], more[0]) == (2, 3)


# A large temporary is overwritten by the next operation, and a variable never is.
large = np.ones(200_000)
print(peak_in_arrays(lambda a: a * 2 + a + 1, large), peak_in_arrays(keeps_its_variable, large))


class Holder:
    def __init__(self, array):
        self.array = array

    def get(self):
        return self.array


def in_hot_code(holder, rounds):
    """Compiled code counts fewer references, which must not make numpy take a held array for a temporary."""
    for step in range(rounds):
        if step == rounds - 20:
            holder.array = np.ones(40_000)
        listed = [holder.array * 1]
        results = holder.array + 1, holder.get() + 1, listed[0] + 1, Holder(listed[0]).array + 1, -holder.get()
        assert holder.array[0] == listed[0][0] == 1 and results[2][0] == 2
        own = np.zeros(2)
        own.resize(3)


in_hot_code(Holder(np.ones(2)), 6000)
print(peak_in_arrays(lambda a: [(a[:n] * 2 + a[:n] + 1).size for n in [2] * 6000 + [None]], large))
