"""ssl: handshakes in memory and over a pair of sockets, with a certificate made for the run."""

import socket
import ssl
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from support import make_certificate


class HandshakeTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        make_certificate(cls.folder)

    def setUp(self):
        self.server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.load_cert_chain(f"{self.folder}/certificate", f"{self.folder}/key")
        self.client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.client.load_verify_locations(f"{self.folder}/certificate")

    def connect(self, name="localhost"):
        up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
        ends = self.client.wrap_bio(down, up, server_hostname=name), self.server.wrap_bio(up, down, server_side=True)
        for end in ends * 2:
            with suppress(ssl.SSLWantReadError):
                end.do_handshake()
        return ends

    def test_exchange(self):
        self.client.set_alpn_protocols(["h2", "http/1.1"])
        self.server.set_alpn_protocols(["http/1.1"])
        client, server = self.connect()
        client.write(b"hello")
        self.assertEqual((server.read(), client.selected_alpn_protocol()), (b"hello", "http/1.1"))
        self.assertEqual(client.getpeercert()["subjectAltName"], (("DNS", "localhost"),))
        self.assertRaises(ssl.SSLWantReadError, client.read)

    def test_wrong_name_is_refused(self):
        self.assertRaisesRegex(ssl.SSLCertVerificationError, "Hostname mismatch", self.connect, "other.test")

    def test_unknown_signer_is_refused(self):
        self.client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.assertRaisesRegex(ssl.SSLCertVerificationError, "self.signed", self.connect)

    def test_server_is_told_the_name(self):
        names = []
        self.server.sni_callback = lambda end, name, context: names.append(name)
        self.connect()
        self.assertEqual(names, ["localhost"])

    def test_sockets(self):
        near, far = socket.socketpair()
        with ThreadPoolExecutor(1) as pool:
            accepted = pool.submit(self.server.wrap_socket, far, server_side=True)
            with self.client.wrap_socket(near, server_hostname="localhost") as client, accepted.result() as server:
                server.sendall(b"hello")
                self.assertEqual(client.recv(10), b"hello")
                client.settimeout(0.01)
                self.assertRaises(TimeoutError, client.recv, 10)
