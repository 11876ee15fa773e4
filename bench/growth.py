"""Shows how time and memory grow with the input: each job runs at one size and at ten times that, in fresh processes.

Usage: growth.py [--scale S] [WORD...]
Linear work grows about 10 times, and somewhat more once it outgrows the caches; quadratic work grows 100 times.
With --scale 1 the collector has ten million live objects. The default is small, since the release build trains on this.
"""

import argparse
import subprocess
import sys

SETUP = """
import collections, gc, heapq, re, resource, time
class Holder:
    def __init__(self, other=None): self.text, self.other = "", other
def words(n): return [f"w{i}" for i in range(n)]
def nested():
    text = ""
    def add():
        nonlocal text
        text += "xy"
    return add
"""

# The name, the larger size at scale 1, and the work.
JOBS = [
    ("append to a local str", 10**7, "s = ''\nfor _ in range(n): s += 'xy'"),
    ("append to a global str", 10**7, "global g\ng = ''\nfor _ in range(n): g += 'xy'"),
    ("append to an attribute", 10**7, "h = Holder()\nfor _ in range(n): h.text += 'xy'"),
    ("append to a closure's str", 10**7, "add = nested()\nfor _ in range(n): add()"),
    ("append to a dict's str", 10**7, "d = {'k': ''}\nfor _ in range(n): d['k'] += 'xy'"),
    ("append to a list's str", 10**7, "a = ['']\nfor _ in range(n): a[-1] += 'xy'"),
    ("append to a bytearray", 10**7, "b = bytearray()\nfor _ in range(n): b += b'xy'"),
    ("drain a bytearray", 10**7, "b = bytearray(n)\nwhile b: del b[:1]"),
    ("join, split and replace", 3 * 10**6, "' '.join(words(n)).replace('w', 'vv').split()"),
    ("find a hard needle", 10**8, "('a' * n).find('a' * 1000 + 'b' + 'a' * 1000)"),
    ("search with a pattern", 10**7, "re.findall(r'\\w+@', 'a' * n)"),
    ("fill and pop a list", 10**7, "a = [*range(n)]\nwhile a: a.pop()"),
    ("sort a list", 3 * 10**6, "sorted(i * 7919 % n for i in range(n))"),
    ("drain a dict from the front", 3 * 10**6, "d = dict.fromkeys(range(n))\nwhile d: del d[next(iter(d))]"),
    ("drain a dict from the back", 3 * 10**6, "d = dict.fromkeys(range(n))\nwhile d: del d[next(reversed(d))]"),
    (
        "use a dict as a queue",
        3 * 10**6,
        "d = dict.fromkeys(range(n))\nfor i in range(n): d[n + i] = d.pop(next(iter(d)))",
    ),
    ("fill a dict with strs", 3 * 10**6, "dict.fromkeys(words(n))"),
    ("drain a set by pop", 3 * 10**6, "s = set(range(n))\nwhile s: s.pop()"),
    ("drain a set by remove", 3 * 10**6, "s = set(range(n))\nwhile s: s.remove(next(iter(s)))"),
    ("fill a set with pairs", 3 * 10**6, "{(i, -i) for i in range(n)}"),
    ("drain a deque", 10**7, "q = collections.deque(range(n))\nwhile q: q.popleft()"),
    ("drain a heap", 10**6, "h = [*range(n)]\nwhile h: heapq.heappop(h)"),
    ("keep objects alive", 10**7, "a = [Holder() for _ in range(n)]\ngc.collect()"),
    ("keep a chain alive", 10**7, "h = None\nfor _ in range(n): h = Holder(h)\ngc.collect()"),
    (
        "make cycles among live objects",
        10**7,
        "a = []\nfor _ in range(n // 2):\n a.append([])\n h = Holder()\n h.other = h",
    ),
    ("make classes", 10**5, "a = [type('C', (Holder,), {})() for _ in range(n)]"),
    ("compile statements", 3 * 10**5, "exec(''.join(f'{w} = len({w!r})\\n' for w in words(n)), {})"),
    ("compile functions", 10**5, "exec(''.join(f'def {w}(a):\\n return a + 1\\n' for w in words(n)), {})"),
    ("compile branches", 10**5, "exec('def f(a):\\n' + ' if a: a = a + 1\\n' * n + 'f(0)', {})"),
    ("compile handlers", 10**5, "exec('def f(a):\\n' + ' try: a()\\n except E: pass\\n' * n + 'f(int)', {})"),
    ("compile a display", 10**6, "eval(repr(dict.fromkeys(words(n), 1.5)))"),
]

REPORT = """
def peak(): return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
before, start = peak(), time.process_time()
job({size})
print(time.process_time() - start, peak() - before)
"""


def measure(work: str, size: int) -> tuple[float, float]:
    """Seconds, and megabytes beyond those of start-up."""
    body = "".join(f"    {line}\n" for line in work.splitlines())
    program = f"{SETUP}def job(n):\n{body}{REPORT.format(size=size)}"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    seconds, megabytes = map(float, done.stdout.split())
    return seconds, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=0.003)
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    print(f"{'job':34}{'size':>11}{'seconds':>9}{'growth':>8}{'MB':>7}{'growth':>8}")
    for name, size, work in JOBS:
        if all(word in name for word in options.words):
            size = int(size * options.scale)
            (small_time, small_memory), (seconds, megabytes) = measure(work, size // 10), measure(work, size)
            memory_growth = f"{megabytes / small_memory:7.1f}x" if small_memory >= 4 else ""
            print(
                f"{name:34}{size:11,}{seconds:9.3f}{seconds / small_time:7.1f}x{megabytes:7.0f}{memory_growth}",
                flush=True,
            )


if __name__ == "__main__":
    main()
