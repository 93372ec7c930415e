"""What a field's name says about its value."""

import re
from functools import lru_cache
from typing import Literal

Meaning = Literal["secret", "maybe-secret", "serial", "phone", "mac", "meeting", "version"]

# These count even when glued to what goes before, as in PGPASSWORD.
_SECRET_ENDINGS = (
    *("password", "passwords", "passwd", "passphrase", "passcode", "passkey", "passwort"),
    *("kennwort", "pwd", "psk", "secret", "secrets", "token", "credential", "credentials"),
    *("authorization", "cookie", "cookies", "community", "communities", "sessid", "jsessionid"),
)
_SECRET_WORDS = {"pass", "pw", "pin", "otp", "totp", "jwt", "bearer", "creds", "ha1"}
_KEY_OWNERS = (
    *("api", "access", "secret", "private", "priv", "privacy", "shared", "preshared", "auth"),
    *("authentication", "wep", "wpa", "wifi", "wlan", "wireless", "network", "security", "psk"),
    *("encryption", "signing", "master", "license", "licence", "product", "stream", "account"),
    *("subscription", "app", "application", "client", "session", "host", "admin", "service"),
    *("ssh", "tls", "ssl", "hmac", "aes", "radius", "tacacs", "activation", "recovery", "option"),
)
_CODE_OWNERS = ("pin", "pass", "access", "activation", "pairing", "auth", "security", "recovery")
_PASS_OWNERS = (
    *("new", "old", "db", "user", "admin", "root", "bind", "require", "store", "key", "auth"),
    *("priv", "wifi", "sip", "smtp", "ftp", "proxy", "login", "web"),
)
# In `password_new` and `PASSWORD_ADMIN`, the name's last word only says which one.
_WHICH = (
    *("new", "old", "current", "confirmation", "confirm", "repeat", "again"),
    *("admin", "root", "user", "guest"),
)
# In `TOKEN_GITHUB` and `API_KEY_PROD`, it only says what for. Any word can't count: `token_type`.
_WHAT_FOR = (
    *("prod", "production", "staging", "dev", "db", "wifi", "sip", "smtp", "ldap"),
    *("github", "gitlab", "slack", "jira", "aws", "azure", "openai", "anthropic", "webex", "zoom"),
)
_QUALIFIED: dict[str, Meaning] = {
    **{f"{owner}{word}": "secret" for owner in _PASS_OWNERS for word in ("pass", "pw")},
    **{f"{owner}key": "secret" for owner in _KEY_OWNERS},
    **{f"{owner}code": "secret" for owner in _CODE_OWNERS},
    **dict.fromkeys(("apikeys", "accesstokens", "apitokens", "passphrase"), "secret"),
    **dict.fromkeys(("keymaterial", "keycontent", "keystring", "amzsignature"), "secret"),
    **dict.fromkeys(("serialnumber", "serialno", "serialnum", "servicetag", "boardid"), "serial"),
    **dict.fromkeys(("phonenumber", "mobilenumber", "callerid", "callbacknumber"), "phone"),
    **dict.fromkeys(("remotenumber", "callingnumber", "callednumber", "dialnumber"), "phone"),
    **dict.fromkeys(("macaddress", "macaddr"), "mac"),
    **dict.fromkeys(("meetingid", "meetingnumber", "conferenceid", "webinarid"), "meeting"),
}
_PLAIN: dict[str, Meaning] = {
    **dict.fromkeys(("key", "auth", "sig", "signature", "session", "sessionid"), "maybe-secret"),
    **dict.fromkeys(("serial", "sn", "imei", "imsi", "iccid"), "serial"),
    **dict.fromkeys(("phone", "telephone", "tel", "mobile", "fax", "msisdn"), "phone"),
    **dict.fromkeys(("caller", "callee"), "phone"),
    **dict.fromkeys(("mac", "bssid", "hwaddr"), "mac"),
}
VERSION_WORDS = (
    *("version", "versions", "ver", "firmware", "fw", "software", "sw", "build", "release"),
    *("revision", "rev", "roomos", "kernel", "driver", "bios", "oid"),
)
# Words that don't change what the value is: a password's hash is as secret as the password.
_FILLERS = ("value", "string", "str", "text", "hash", "hex", "base", "b", "plain", "data", "enc")
_COMMUNITY_FILLERS = ("name", "ro", "rw", "read", "write")
# Tokens that open nothing, and pins on a chip.
_HARMLESS_AFTER = {
    *("page", "next", "continuation", "pagination", "sync", "cursor", "progress", "cancel"),
    *("cancellation", "idempotency", "window", "max", "per", "gpio", "irq", "int", "render"),
    *("has", "is", "use", "uses", "require", "requires", "show", "allow", "needs", "ask"),
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# Matches the end of every name that means something, but a version. It is for RE2.
_ENDINGS = (
    *_SECRET_ENDINGS,
    *_SECRET_WORDS,
    *(name for name in _PLAIN if name != "tel"),
    r"(?:\b|_)tel|(?-i:Tel)",  # not Intel, which would slow every dmesg
    *("keys", "tokens", "s/n", "pass.phrase", "service.?tag", "session.id", "caller.?id"),
    *("key.?(?:material|content)", "serial.?(?:number|no|num)", "mac.?addr(?:ess)?"),
    "(?:phone|mobile|callback|remote|calling|called|dial|meeting).?number",
    "(?:meeting|conference|webinar).?id",
    f"password[_.-]?(?:{'|'.join(_WHICH)})",
    f"(?:password|token|secret|api.?key)[_.-]?(?:{'|'.join(_WHAT_FOR)})",
    "board id",
    f"(?:{'|'.join(_CODE_OWNERS)}).?code",
)
NAME_ENDING = (
    rf"(?i:(?:{'|'.join(sorted(_ENDINGS, reverse=True))})"
    rf"(?:[ _.-]?(?:{'|'.join(_FILLERS + _COMMUNITY_FILLERS)})){{0,2}}(?:[_.\[-]?[0-9]{{1,3}})?)"
)


def is_secret_name(name: str) -> bool:
    """Whether a field so named holds a credential: `api_key` does, and `max_tokens` doesn't."""
    return meaning(name) == "secret"


def meaning(name: str) -> Meaning | None:
    return _meaning(name[-64:])  # only the end counts, which also bounds the cache


@lru_cache(maxsize=4096)
def _meaning(name: str) -> Meaning | None:
    spelled = re.sub(r"(?i)\bs/n\b", "sn", name).replace("WiFi", "Wifi").replace("Wi-Fi", "Wifi")
    words = [word.lower() for word in _WORD.findall(spelled)]
    if words[-3:] == ["public", "key", "token"]:  # part of a .NET assembly's name
        return None
    if words[-1:] == ["ha"] and name.endswith("1"):  # SIP's HA1, a password's hash
        return "secret"
    fillers = _FILLERS + _COMMUNITY_FILLERS if "community" in words else _FILLERS
    while len(words) > 1 and words[-1] in fillers and "".join(words[-2:]) not in _QUALIFIED:
        words.pop()
    if not words:
        return None
    last, before = words[-1], "".join(words[-2:-1])
    if found := _QUALIFIED.get(before + last) or _QUALIFIED.get(last):
        return found
    # In running text, the word before is no part of the name: "next token: …".
    is_joined = " " not in name[-len(last) - 1 :]
    if is_joined and before == "password" and last in _WHICH:
        return "secret"
    follows_secret = before in ("password", "token", "secret", "apikey")
    if is_joined and last in _WHAT_FOR and (follows_secret or words[-3:-1] == ["api", "key"]):
        return "secret"
    if last in _SECRET_WORDS or last.endswith((*_SECRET_ENDINGS, "apikey", "communityname")):
        return None if is_joined and before in _HARMLESS_AFTER else "secret"
    if last in VERSION_WORDS or (before in VERSION_WORDS and last in ("name", "number", "id")):
        return "version"
    return _PLAIN.get(before + last) or _PLAIN.get(last)
