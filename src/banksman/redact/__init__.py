"""Replace secrets and personal data with placeholders, and leave everything else as it is.

`Redactor` is public API. The package's modules are internal.
"""

from banksman.redact.redactor import Redactor

__all__ = ["Redactor"]
