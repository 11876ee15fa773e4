"""An asyncio server and its clients over TLS, and pools of processes."""

import asyncio
import hashlib
import random
import ssl
import unittest

import support

POOL = """
    import multiprocessing, os, sys
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing.shared_memory import SharedMemory

    def squares(count):
        return sum(n * n for n in range(count))

    def fill(name):
        memory = SharedMemory(name)
        memory.buf[:5] = b"child"
        memory.close()

    if __name__ == "__main__":
        context = multiprocessing.get_context(sys.argv[1])
        squares(100_000)  # a forked child inherits compiled code
        memory = SharedMemory(create=True, size=5)
        with context.Pool(2) as pool:
            print(pool.map(squares, [10, 100_000]), pool.apply(os.getpid) != os.getpid())
            pool.apply(fill, [memory.name])
            try:
                pool.apply(squares, ["many"])
            except TypeError as error:
                print("in squares" in str(error.__cause__))
        print(bytes(memory.buf))
        memory.close()
        memory.unlink()
        with ProcessPoolExecutor(2, context) as executor:
            print(executor.submit(squares, 4).result())
"""


class PoolTest(unittest.TestCase):
    def test_each_start_method(self):
        folder = support.scratch(self, pool=POOL)
        for method in "fork", "forkserver", "spawn":
            with self.subTest(method):
                result = support.interpreter("pool.py", method, cwd=folder)
                expected = "[285, 333328333350000] True\nTrue\nb'child'\n14\n"
                self.assertEqual((result.stdout, result.stderr, result.returncode), (expected, "", 0))


class TlsTest(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        self.certificate, key = support.make_certificate(support.scratch(self))
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(self.certificate, key)
        server = await self.enterAsyncContext(await asyncio.start_server(self.digest, "127.0.0.1", 0, ssl=context))
        self.address = server.sockets[0].getsockname()

    async def digest(self, reader, writer):
        size = int(await reader.readline())
        writer.write(hashlib.sha256(await reader.readexactly(size)).digest())
        writer.close()
        await writer.wait_closed()

    async def ask(self, data, context):
        reader, writer = await asyncio.open_connection(*self.address, ssl=context, server_hostname="localhost")
        writer.write(b"%d\n%b" % (len(data), data))
        answer = await reader.read()
        writer.close()
        await writer.wait_closed()
        return answer

    async def test_many_clients_at_once(self):
        context = ssl.create_default_context(cafile=self.certificate)
        messages = [random.randbytes(4**power) for power in range(11)]
        answers = await asyncio.gather(*(self.ask(message, context) for message in messages))
        self.assertEqual(answers, [hashlib.sha256(message).digest() for message in messages])

    async def test_by_default_an_unknown_signer_is_refused(self):
        asyncio.get_running_loop().set_debug(False)  # or the server logs the failed handshake
        with self.assertRaisesRegex(ssl.SSLCertVerificationError, "self.signed"):
            await self.ask(b"secret", True)
