"""Sockets and select, on pairs and loopback listeners that the tests make themselves."""

import os
import select
import socket
import threading
import unittest

from support import scratch


class SocketTest(unittest.TestCase):
    def pair(self):
        return [self.enterContext(end) for end in socket.socketpair()]

    def test_stream_with_timeouts(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        client = self.enterContext(socket.create_connection(server.getsockname(), timeout=60))
        peer, address = server.accept()
        self.enterContext(peer)
        self.assertEqual(address, client.getsockname())
        data = bytes(range(256)) * 20_000
        sender = threading.Thread(target=client.sendall, args=[data])
        sender.start()
        self.assertEqual(peer.recv(len(data), socket.MSG_WAITALL), data)
        sender.join()

    def test_a_timeout_holds_when_the_socket_only_looks_ready(self):
        path = os.path.join(scratch(self), "full")
        receiver, sender = (self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)) for _ in range(2))
        receiver.bind(path)
        sender.settimeout(0.001)
        with self.assertRaises(TimeoutError):
            while True:
                sender.sendto(b"x", path)

    def test_a_timeout_holds_when_a_duplicate_blocks(self):
        left, _ = self.pair()
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        for end in (left, server):
            end.settimeout(0.001)
            with end.dup() as duplicate:
                duplicate.setblocking(True)
        self.assertRaises(TimeoutError, left.recv, 1)
        self.assertRaises(TimeoutError, left.recvmsg, 1)
        self.assertRaises(TimeoutError, server.accept)
        server.close()
        self.assertRaisesRegex(OSError, "Bad file descriptor", server.accept)

    def test_a_host_with_an_impossible_label(self):
        for host in ("a..b", ".a", "a" * 64):
            self.assertRaises(UnicodeError, socket.getaddrinfo, host, 80, flags=socket.AI_NUMERICHOST)
        self.assertRaises(socket.gaierror, socket.getaddrinfo, "a" * 63 + ".b.", 80, flags=socket.AI_NUMERICHOST)

    def test_nothing_to_read(self):
        left, _ = self.pair()
        left.settimeout(0.001)
        self.assertRaises(TimeoutError, left.recv, 1)
        left.setblocking(False)
        self.assertRaises(BlockingIOError, left.recv, 1)

    def test_local_datagrams(self):
        path = str(scratch(self) / "socket")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as end:
            end.bind(path)
            end.sendto(b"hello", path)
            self.assertEqual(end.recvfrom(3), (b"hel", path))

    def test_passing_a_descriptor(self):
        left, right = self.pair()
        socket.send_fds(left, [b"a", b"b"], [left.fileno()])
        data, (fd,), _, _ = socket.recv_fds(right, 10, 1)
        self.addCleanup(os.close, fd)
        self.assertEqual((data, os.path.sameopenfile(fd, left.fileno())), (b"ab", True))

    def test_packed_forms(self):
        self.assertEqual(socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, "0:0::1")), "::1")
        self.assertEqual((socket.inet_aton("127.1"), socket.htons(1)), (b"\x7f\0\0\1", 256))
        with socket.socket() as end:
            self.assertRaises(OverflowError, end.bind, ("127.0.0.1", 65536))

    def test_readiness(self):
        left, right = self.pair()
        poll, epoll = select.poll(), self.enterContext(select.epoll())
        poll.register(right, select.POLLIN)
        epoll.register(right, select.EPOLLIN)
        self.assertEqual(
            (poll.poll(0), epoll.poll(0), select.select([right], [left], [], 0)), ([], [], ([], [left], []))
        )
        left.send(b"x")
        self.assertEqual([poll.poll(), epoll.poll()], [[(right.fileno(), select.POLLIN)]] * 2)


class NetlinkTest(unittest.TestCase):
    def test_address(self):
        try:
            end = self.enterContext(socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_USERSOCK))
        except OSError as error:
            self.skipTest(str(error))
        self.assertRaisesRegex(TypeError, "AF_NETLINK address must be tuple", end.bind, 0)
        end.bind((0, 0))
        self.assertEqual([bool(part) for part in end.getsockname()], [True, False])


class OtherFamilyTest(unittest.TestCase):
    """Few kernels have these families, so each socket is one end of a local pair, told that it is another kind."""

    def disguised(self, family, protocol=0):
        near, self.far = (self.enterContext(end) for end in socket.socketpair())
        return self.enterContext(socket.socket(family, socket.SOCK_STREAM, protocol, near.detach()))

    def test_a_good_address_reaches_the_kernel_and_a_bad_one_does_not(self):
        for family, protocol, good, bad, error, message in [
            (socket.AF_CAN, socket.CAN_RAW, ("",), ("x" * 16,), OSError, "name too long"),
            (socket.AF_CAN, socket.CAN_ISOTP, ("", 1, 2), ("", 1), TypeError, "3 arguments"),
            (socket.AF_VSOCK, 0, (socket.VMADDR_CID_ANY, 1), "cid", TypeError, "must be tuple"),
            (socket.AF_TIPC, 0, (socket.TIPC_ADDR_NAME, 70, 1, 0), (99, 1, 1, 1), TypeError, "address type"),
            (socket.AF_ALG, 0, ("hash", "sha256"), ("hash", "n" * 64), ValueError, "name too long"),
        ]:
            with self.subTest(family=family, protocol=protocol):
                disguised = self.disguised(family, protocol)
                self.assertRaisesRegex(OSError, "Invalid argument", disguised.bind, good)
                self.assertRaisesRegex(error, message, disguised.bind, bad)

    def test_a_message_for_a_cipher(self):
        cipher = self.disguised(socket.AF_ALG)
        cipher.sendmsg_afalg([b"plain", b"text"], op=socket.ALG_OP_ENCRYPT, iv=bytes(16), assoclen=2)
        self.assertEqual(self.far.recv(99), b"plaintext")
        self.assertRaises(TypeError, cipher.sendmsg_afalg, [b"no operation"])
        self.assertRaises(OSError, self.far.sendmsg_afalg, op=socket.ALG_OP_ENCRYPT)
