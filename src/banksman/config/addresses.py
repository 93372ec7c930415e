"""Web addresses that credentials travel to."""

import ipaddress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator


def is_on_loopback(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        located = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return located and parts.scheme in ("http", "https") and url.isprintable() and " " not in url


def _web_address(url: str) -> str:
    if not is_web_address(url.strip()):
        raise ValueError("write an address such as https://example.com/path, with no spaces")
    return url.strip()


WebAddress = Annotated[str, AfterValidator(_web_address)]


def is_confidential(url: str) -> bool:
    """Whether nobody on the network can read what is sent there."""
    return is_web_address(url) and (urlsplit(url).scheme == "https" or is_on_loopback(url))
