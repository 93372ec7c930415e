"""What every section of the configuration is built from."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainValidator,
    ValidationInfo,
)

Approval = Literal["none", "chat", "console", "second_person"]
_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


@dataclass(frozen=True, slots=True)
class Rate:
    count: int
    unit: str

    @property
    def seconds(self) -> int:
        return _UNITS[self.unit]

    def __str__(self) -> str:
        return f"{self.count}/{self.unit}"


def _rate(value: object) -> Rate:
    match = re.fullmatch(rf"(\d+)\s*/\s*({'|'.join(_UNITS)})s?", str(value).strip().lower())
    if match is None:
        raise ValueError("write a rate such as 20/hour, by the second, minute, hour or day")
    return Rate(int(match[1]), match[2])


def beside(folder: Path, path: str | Path) -> Path:
    """Where a path in a file of that folder leads."""
    # Path.expanduser raises for a name such as ~rooms.csv, which is nobody's home folder.
    return folder / os.path.expanduser(path)  # noqa: PTH111


def _beside_configuration(path: Path, info: ValidationInfo) -> Path:
    return beside((info.context or {}).get("folder", Path.cwd()), path)


RateLimit = Annotated[Rate, PlainValidator(_rate, json_schema_input_type=str)]
FilePath = Annotated[Path, AfterValidator(_beside_configuration)]
