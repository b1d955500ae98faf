"""Proving which gateway sent a message. Kafka checks an account's password, but does not tell the reader."""

import hashlib
import hmac

import msgspec

from rigline.events.wire import Envelope, encode

ALWAYS_SIGNS = "signs-"
"""Begins a password under which nothing unsigned is ever taken.

The mark is in the password because a gateway of version 0.1 would refuse a setting that it does not know.
"""


class _Named(msgspec.Struct):
    gateway: str


_decode_name = msgspec.msgpack.Decoder(_Named).decode


def signing_key(password: str) -> bytes:
    """The key with which a gateway signs. Storage keeps it, and cannot get the password back from it."""
    return hashlib.sha256(b"rigline signing key " + password.encode()).digest()


def as_sent_by(sender: str, key: bytes | None, message: bytes) -> bytes:
    """An encoded message as it goes on the bus.

    It gets an envelope if it is signed, or if it was spooled before the gateway was renamed, so that its
    receipt goes to the present name.
    """
    if key is None and not _names_another(message, sender):
        return message
    return encode(Envelope(sender=sender, body=message, signature=_signature(key, message) if key else b""))


def is_signed_with(envelope: Envelope, key: bytes) -> bool:
    """Whether the holder of `key` signed the envelope's message."""
    return hmac.compare_digest(envelope.signature, _signature(key, envelope.body))


def _signature(key: bytes, message: bytes) -> bytes:
    return hmac.digest(key, message, "sha256")


def _names_another(message: bytes, sender: str) -> bool:
    try:
        return _decode_name(memoryview(message)[1:]).gateway != sender
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return False  # Storage will set it aside, and say why.
