"""A certificate's SHA-256, as people paste it."""

import re


def parse_fingerprint(text: str) -> str:
    """Lower-case hex, from any case, with colons or spaces, and with openssl's label."""
    digits = re.sub(r"^sha-?256( fingerprint)?\s*[:=/]?|[:\s]", "", text.strip().lower())
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise ValueError("a SHA-256 fingerprint is 64 hex digits: `banksman doctor` shows it")
    return digits
