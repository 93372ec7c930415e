"""Replace secrets and personal data with placeholders, and leave everything else as it is."""

from banksman.redact.names import is_secret_name
from banksman.redact.placeholders import has_placeholder
from banksman.redact.redactor import Redactor, find_credentials

__all__ = ["Redactor", "find_credentials", "has_placeholder", "is_secret_name"]
