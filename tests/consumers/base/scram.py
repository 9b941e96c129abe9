"""SCRAM-SHA-256, loaded only when a server asks for a password."""

import hashlib
import hmac
import os
import struct
from base64 import b64decode, b64encode
from urllib.parse import unquote


def log_in(connection, password):
    first = b"n=,r=" + b64encode(os.urandom(18))
    connection.send(b"p", b"SCRAM-SHA-256\0" + struct.pack("!I", len(first) + 3) + b"n,," + first)
    challenge = connection.receive()[1][4:]
    nonce, salt, rounds = (field[2:] for field in challenge.split(b","))
    salted = hashlib.pbkdf2_hmac("sha256", unquote(password).encode(), b64decode(salt), int(rounds))
    key = hmac.digest(salted, b"Client Key", "sha256")
    final = b"c=biws,r=" + nonce
    signed = b",".join((first, challenge, final))
    signature = hmac.digest(hashlib.sha256(key).digest(), signed, "sha256")
    proof = bytes(a ^ b for a, b in zip(key, signature, strict=True))
    connection.send(b"p", final + b",p=" + b64encode(proof))
    connection.receive()
