"""Load a threaded asyncio service on loopback, and check that every reply is right and that its memory stays flat.

Each request makes and drops a class and some functions, which run hot enough to be compiled.
"""

import argparse
import asyncio
import gc
import itertools
import json
import os
import resource
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = """
class Account:
    def __init__(self): self.total, self.owner = {n}, self
    def add(self, amount): self.total += amount
def answer(count):
    account = Account()
    for amount in range(count):
        account.add(amount)
    return account.total
"""
SAMPLES = 10
CLIENTS = 4


def compute(request):
    names = {}
    exec(SOURCE.format(n=request["n"]), names)
    return {"total": names["answer"](request["count"]), "echo": request["text"][::-1]}


async def serve(reader, writer):
    async for line in reader:
        request = json.loads(line)
        try:
            reply = await asyncio.to_thread(compute, request) if request["n"] % 2 else compute(request)
        except TypeError as error:
            reply = type(error).__name__
        writer.write(json.dumps(reply).encode() + b"\n")
        await writer.drain()
    writer.close()


def ask(address, numbers, deadline):
    """Send requests until the deadline, over a new connection now and then, and return how many."""
    count = 0
    while not count or time.monotonic() < deadline:
        with socket.create_connection(address, timeout=60) as connection, connection.makefile("rw") as stream:
            for n in itertools.islice(numbers, 20):
                size, text = n * 997 % 9000, f"\u20ac{n}" * (n % 50)
                print(json.dumps({"n": n, "count": size if n % 11 else None, "text": text}), file=stream, flush=True)
                expected = {"total": n + size * (size - 1) // 2, "echo": text[::-1]} if n % 11 else "TypeError"
                assert json.loads(stream.readline()) == expected, f"a wrong reply to request {n}"
                count += 1
    return count


def measure():
    gc.collect()
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    return sys.getallocatedblocks(), resident >> 10, len(os.listdir("/proc/self/fd"))


async def run(seconds):
    loop, numbers, samples, served = asyncio.get_running_loop(), itertools.count(), [], 0
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        with ThreadPoolExecutor(CLIENTS) as clients:
            for _ in range(SAMPLES):
                job = (clients, ask, server.sockets[0].getsockname(), numbers, time.monotonic() + seconds / SAMPLES)
                served += sum(await asyncio.gather(*(loop.run_in_executor(*job) for _ in range(CLIENTS))))
                while len(asyncio.all_tasks()) > 1:
                    await asyncio.sleep(0.01)
                await asyncio.sleep(0.01)
                sys._clear_internal_caches()
                samples.append(measure())
                print("{} replies: {} blocks, {} KB resident, {} descriptors".format(served, *samples[-1]), flush=True)
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1800)
    samples = asyncio.run(run(parser.parse_args().seconds))
    growth = [last - middle for middle, last in zip(samples[SAMPLES // 2 - 1], samples[-1])]
    flat = growth[0] < 300 and growth[1] < 4096 and growth[2] <= 0
    print(
        "{}: {:+} blocks, {:+} KB and {:+} descriptors in the second half".format(
            "flat" if flat else "GROWING", *growth
        )
    )
    return int(not flat)


if __name__ == "__main__":
    sys.exit(main())
