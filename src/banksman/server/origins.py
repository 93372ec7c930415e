"""A web page must not reach us by pointing a name of its own at our address."""

from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def refusal_if_foreign(headers: Headers, *, host: str, public_url: str | None) -> Response | None:
    """`host` is the address that we listen on."""
    names = {*_LOOPBACK_NAMES, host.lower(), _host_name(public_url or "")} - {""}
    hosts = headers.getlist("host")
    if len(hosts) != 1 or _host_name(f"//{hosts[0]}") not in names:
        return PlainTextResponse("Unknown Host. Set public_url to the address in use.", 421)
    own = {f"http://{hosts[0]}".lower(), _origin(public_url or "")}
    if any(origin.lower() not in own for origin in headers.getlist("origin")):
        return PlainTextResponse("Requests from other origins are refused.", 403)
    return None


@lru_cache(maxsize=64)
def _host_name(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return "" if parts.username is not None else parts.hostname or ""


@lru_cache(maxsize=64)
def _origin(url: str) -> str:
    """As a browser spells it, which is without the usual port."""
    parts = urlsplit(url.lower())
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"
