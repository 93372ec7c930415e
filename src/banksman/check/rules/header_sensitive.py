from collections.abc import Iterator

from banksman.check.engine import Rule
from banksman.check.findings import Finding
from banksman.check.rules._examples import header, tool
from banksman.check.tools import HEADER, Tool, words

RULE = Rule(
    name="header-sensitive",
    severity="error",
    summary="An `x-mcp-header` on a secret or personal field",
    why="Proxies and load balancers see headers and often log them. Names are matched by whole "
    "words, so `api_key` is found and `keyboard` is not. A personal field is a warning.",
    fix="Remove `x-mcp-header`, so that the value stays in the body.",
    before=tool({"api_key": header("Api-Key")}),
    after=tool({"api_key": {"type": "string"}}),
)
_PERSONAL_WORDS = (
    *("email", "e mail", "phone", "phone number", "mobile number", "ssn", "social security"),
    *("social security number", "passport", "passport number", "national id", "tax id", "iban"),
    *("credit card", "card number", "cvv", "date of birth", "birth date", "birthday", "dob"),
    *("first name", "last name", "surname", "home address", "street address", "email address"),
)


@RULE.reads(Tool)
def check(each: Tool) -> Iterator[Finding]:
    if not each.headers:
        return
    from banksman.redact.names import is_secret_name  # slow to import, and few tools have headers

    for part in each.headers:
        written = (*part.pointer[-1:], part.schema[HEADER])
        names = [name for name in written if isinstance(name, str)]
        place = each.place_in_schema(part, HEADER)
        if any(map(is_secret_name, names)) or part.schema.get("format") == "password":
            yield RULE.finding(place, each.name, f"`{part.name}` is a secret, sent as a header.")
        elif any(map(_is_personal, names)) or part.schema.get("format") == "email":
            message = f"`{part.name}` is personal data, sent as a header."
            yield RULE.finding(place, each.name, message, severity="warning")


def _is_personal(name: str) -> bool:
    # The last words say what a field holds: `user_email` is one, and `email_format` is not.
    spoken = " " + " ".join(words(name))
    return any(spoken.endswith(f" {personal}") for personal in _PERSONAL_WORDS)
