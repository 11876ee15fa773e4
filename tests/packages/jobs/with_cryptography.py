import datetime
import hashlib
import ssl  # first, so that the extension has to make do with the OpenSSL that is already loaded

from cryptography import x509
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC

secret = PBKDF2HMAC(hashes.SHA256(), 32, b"salt", 1000).derive(b"password")
assert secret == hashlib.pbkdf2_hmac("sha256", b"password", b"salt", 1000)
cipher, message = AESGCM(secret), b"start"
for number in range(5000):
    sealed = cipher.encrypt(nonce := number.to_bytes(12), message, None)
    assert cipher.decrypt(nonce, sealed, None) == message
    message = sealed[-20:]
try:
    cipher.decrypt(nonce, sealed, b"other")
except InvalidTag:
    print(message.hex())

key, day = Ed25519PrivateKey.from_private_bytes(secret), datetime.datetime(2024, 1, 1)
name = x509.Name.from_rfc4514_string("CN=Test")
builder = x509.CertificateBuilder(name, name, key.public_key(), 2**70, day, day.replace(year=2044))
certificate = builder.add_extension(x509.BasicConstraints(True, None), True).sign(key, None)
certificate.verify_directly_issued_by(certificate)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.load_verify_locations(cadata=certificate.public_bytes(serialization.Encoding.DER))
print(certificate.fingerprint(hashes.SHA256()).hex(), context.get_ca_certs()[0]["serialNumber"])
