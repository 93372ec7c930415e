"""The configuration as a whole."""

from pathlib import Path

from pydantic import Field, PrivateAttr

from banksman.config.base import FilePath, Section
from banksman.config.chat import ChatConfig
from banksman.config.devices import Credentials, DeviceConfig, FleetConfig, RoomConfig, SiteConfig
from banksman.config.firmware import FirmwareConfig, RolloutsConfig
from banksman.config.notify import NotifyConfig
from banksman.config.redaction import RedactConfig
from banksman.config.servers import ServerConfig, ServerName
from banksman.config.shell import ShellConfig
from banksman.config.team import AuthConfig, RoleConfig
from banksman.config.writes import LimitsConfig, WriteConfig


class Config(Section):
    store: str = Field(
        "sqlite:///banksman.db",
        description="Where plans and the audit log are kept. Or postgresql://…",
    )
    sites: dict[str, SiteConfig] = Field(
        default_factory=dict, description="Offices, each with its time zone and maintenance hours."
    )
    rooms: dict[str, RoomConfig] = Field(
        default_factory=dict, description="What people call each room."
    )
    credentials: dict[str, Credentials] = Field(
        default_factory=dict, description="Logins, named once for many devices."
    )
    devices: list[DeviceConfig] = Field(
        default_factory=list, description="Devices that are reached directly."
    )
    inventory: FilePath | None = Field(None, description="A spreadsheet of further devices.")
    fleets: dict[str, FleetConfig] = Field(
        default_factory=dict, description="APIs that list their own devices."
    )
    runbooks: FilePath | None = Field(None, description="A folder of Markdown runbooks.")
    redact: RedactConfig = Field(
        default_factory=RedactConfig, description="What else counts as private."
    )
    writes: dict[str, WriteConfig] = Field(
        default_factory=dict, description="What may change. Absent: read-only."
    )
    limits: LimitsConfig = Field(default_factory=LimitsConfig, description="How often.")
    firmware: dict[str, FirmwareConfig] = Field(
        default_factory=dict, description="Versions that may be installed."
    )
    rollouts: RolloutsConfig = Field(
        default_factory=RolloutsConfig, description="The pace of an update."
    )
    public_url: str | None = Field(None, description="Where people and clients reach the server.")
    auth: AuthConfig | None = Field(None, description="Sign-in, for a team.")
    roles: dict[str, RoleConfig] = Field(
        default_factory=dict, description="What each group may see and do."
    )
    notify: list[NotifyConfig] = Field(default_factory=list, description="Webhooks.")
    servers: dict[ServerName, ServerConfig] = Field(
        default_factory=dict, description="Other MCP servers behind the guard."
    )
    shell: ShellConfig | None = Field(
        None, description="Commands that an assistant may run in the sandbox."
    )
    chat: ChatConfig = Field(
        default_factory=ChatConfig, description="The assistant in the terminal."
    )

    _path: Path = PrivateAttr(default_factory=lambda: Path.cwd() / "banksman.yaml")
    _path_as_given: Path = PrivateAttr(default=Path("banksman.yaml"))
    _secrets: frozenset[str] = PrivateAttr(default=frozenset())

    @property
    def path(self) -> Path:
        """The file that this was read from, as an absolute path."""
        return self._path

    @property
    def has_devices(self) -> bool:
        return bool(self.devices or self.fleets)

    @property
    def secrets(self) -> frozenset[str]:
        """Every credential in it, for removal by exact match."""
        return self._secrets
