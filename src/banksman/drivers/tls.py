"""Who is trusted: the system's CAs, one CA file, or one pinned certificate."""

import hashlib
import ssl
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path

import httpx2

from banksman.errors import InputError
from banksman.fleet import Connection


class PinMismatch(ssl.SSLCertVerificationError):
    """The certificate is not the pinned one."""


def fingerprint_of(certificate: bytes) -> str:
    """SHA-256 of a DER certificate, spelled as browsers and openssl show it."""
    return hashlib.sha256(certificate).digest().hex(":").upper()


def trust_of(connection: Connection) -> Callable[[], ssl.SSLContext]:
    """Names a bad CA file now, but leaves what is costly until the first request."""
    if connection.fingerprint:
        return partial(_pinned, bytes.fromhex(connection.fingerprint))
    if connection.ca_file is None:
        return _system
    try:
        context = _signed_by(connection.ca_file, connection.ca_file.stat().st_mtime_ns)
    except (ssl.SSLError, ValueError) as error:
        message = "ca_file holds no certificate in PEM or DER form."
        raise InputError(message, file=connection.ca_file) from error
    except OSError as error:
        message = f"ca_file can't be read: {error.strerror}."
        raise InputError(message, file=connection.ca_file) from error
    return lambda: context


def unverified() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


@cache
def _system() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


@lru_cache(maxsize=64)
def _signed_by(ca_file: Path, _modified: int) -> ssl.SSLContext:
    """The time is part of the key, so that a reload picks up a replaced file."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Administrators often hold only the issuing CA, and not the root above it.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    # Windows exports DER, or PEM behind a byte order mark.
    content = ca_file.read_bytes()
    pem = content.decode("ascii", errors="ignore")
    context.load_verify_locations(cadata=pem if "-----BEGIN" in pem else content)
    return context


def _pinned(digest: bytes) -> ssl.SSLContext:
    """The pin is part of the handshake, so no request can precede the check."""

    class Pinned(ssl.SSLObject):
        def do_handshake(self) -> None:
            super().do_handshake()
            if hashlib.sha256(self.getpeercert(binary_form=True) or b"").digest() != digest:
                raise PinMismatch

    context = unverified()
    context.sslobject_class = Pinned
    return context
