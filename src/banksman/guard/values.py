"""Values held against JSON Schema, with errors that name the field and the rule."""

import difflib
import json
from collections.abc import Mapping
from typing import Any

import jsonschema_rs

from banksman.errors import Refusal
from banksman.text import printable, shortened

_MAX_PROBLEMS = 5


def _no_fetching(uri: str) -> Any:
    raise ValueError(f"{uri} is outside the schema, and references are never fetched")


class ValueRule:
    """A compiled schema. Raises ValueError if the schema is invalid."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        self.schema = dict(schema)
        self._validator = jsonschema_rs.validator_for(
            self.schema, retriever=_no_fetching, mask="the value"
        )

    def admits(self, value: Any) -> bool:
        return self._validator.is_valid(value)

    def problems(self, value: Any) -> list[str]:
        """Each with its field and rule. The value is left out: it may be huge or a secret."""
        found = []
        for error in self._validator.iter_errors(value):
            field = ".".join(map(str, error.instance_path))
            keyword = error.schema_path[-1] if error.schema_path else None
            message = error.message
            if not field and keyword == "additionalProperties":
                message = self._unknown_names(value)
            elif keyword == "enum":
                choices = json.dumps(error.kind.as_dict()["options"])
                message = f"the value must be one of {choices}"
            found.append(shortened(printable(f"{field}: {message}" if field else message), 1000))
            if len(found) == _MAX_PROBLEMS:
                break
        return found

    def check_arguments(self, tool: str, arguments: Mapping[str, Any]) -> None:
        if not self.admits(arguments):
            problems = "; ".join(self.problems(arguments))
            raise Refusal("bad-arguments", f"Bad arguments for {tool}: {problems}.")

    def _unknown_names(self, value: Mapping[str, Any]) -> str:
        known = list(self.schema.get("properties", {}))
        name = shortened(next((name for name in value if name not in known), ""), 60)
        nearest = difflib.get_close_matches(name, known, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else f"it takes {', '.join(known)}"
        return f"{name} is not an argument ({hint})"
