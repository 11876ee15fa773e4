import _blake2
import _hmac
import _md5
import _sha1
import _sha2
import _sha3
import hashlib
import hmac
import unittest

DATA = bytes(range(256)) * 3


class Hashes(unittest.TestCase):
    def test_known_digests_whole_and_in_pieces(self):
        cases = [
            (_md5.md5, "f06fd702f3ed3f988eb19362"),
            (_sha1.sha1, "2a40854e8239bc3a697ab1d2"),
            (_sha2.sha224, "d17865fecdb543605471a562"),
            (_sha2.sha256, "24a8b0f04e12b484c1dfe363"),
            (_sha2.sha384, "e30bf1e77ef8b289ddd794ec"),
            (_sha2.sha512, "0fec1dcda64730d6470953e6"),
            (_sha3.sha3_224, "bcaaed8e6863d1e58082916e"),
            (_sha3.sha3_256, "fb34ec0e2c16e4981b9e4b39"),
            (_sha3.sha3_384, "bc0e6202f5d337061c6ec21f"),
            (_sha3.sha3_512, "ffb4fe69492a9449728cdad7"),
            (_blake2.blake2b, "a6864d56c57b9d6c5f7302fb"),
            (_blake2.blake2s, "ee7c5d711a3b5185aa96a7b3"),
        ]
        for make, ending in cases:
            pieces = make(DATA[:70])
            pieces.digest()
            pieces = pieces.copy()
            pieces.update(DATA[70:])
            self.assertEqual([make(DATA).hexdigest()[-24:], pieces.digest()[-12:].hex()], [ending] * 2)

    def test_output_longer_than_a_block(self):
        self.assertEqual(_sha3.shake_128(DATA).hexdigest(400)[-16:], "797a834520964a3d")
        self.assertEqual(_sha3.shake_256(DATA).hexdigest(400)[-16:], "4d5cfaf4ba8e642e")

    def test_blake2_parameters(self):
        options = dict(digest_size=8, key=b"k", salt=b"s", person=b"p", fanout=2, depth=3, leaf_size=4)
        options |= dict(node_offset=2**40, node_depth=1, inner_size=5, last_node=True)
        self.assertEqual(_blake2.blake2b(DATA, **options).hexdigest(), "00b5fe568b52a461")
        self.assertEqual(_blake2.blake2s(DATA, **options).hexdigest(), "c753917046529016")

    def test_keyed_hashes_agree_with_the_definition(self):
        for name in ("md5", "sha256", "sha3_512", "sha512"):
            for key in (b"", b"key", DATA):
                expected = hmac.digest(key, DATA, lambda data=b"", name=name: hashlib.new(name, data))
                self.assertEqual(
                    [_hmac.compute_digest(key, DATA, name), hmac.new(key, DATA, name).digest()], [expected] * 2
                )

    def test_openssl_agrees(self):
        self.assertEqual(hashlib.sha256(DATA * 9).digest(), _sha2.sha256(DATA * 9).digest())
        self.assertEqual(hashlib.shake_128(DATA).digest(300), _sha3.shake_128(DATA).digest(300))
        self.assertEqual(hashlib.pbkdf2_hmac("sha1", b"p", b"s", 1), hmac.digest(b"p", b"s\0\0\0\1", "sha1"))
