"""Mistakes that show only when one part of the configuration is held against another."""

from banksman.config.conditions import ROLE_VALUE
from banksman.config.devices import is_id, slug
from banksman.config.document import Mistakes, Place
from banksman.config.root import Config
from banksman.config.sources import sources
from banksman.config.team_checks import team_mistakes
from banksman.config.validation import did_you_mean
from banksman.config.value_rules import rule_mistakes
from banksman.redact.names import is_secret_name

ALWAYS_NEEDS_A_YES = "A destructive write always needs a yes. Use chat, console or second_person."
_DESTRUCTIVE = ("reboot_device", "power_cycle_port", "restart_peripheral", "start_firmware_rollout")


def mistakes(config: Config) -> Mistakes:
    checks = (_names, _devices, _rooms, _credentials, _sites, _servers, _writes, _setting_rules)
    for check in checks:
        yield from check(config)
    if config.runbooks and not config.runbooks.is_dir():
        yield ("runbooks",), f"There is no folder {config.runbooks}. Make it, or correct the path."
    yield from team_mistakes(config)


def _names(config: Config) -> Mistakes:
    for section in ("sites", "rooms", "fleets"):
        for name in getattr(config, section):
            if not is_id(name):
                example = slug(name) or "main"
                yield (section, name), f"Use letters, digits, dots and hyphens, as in {example}."


def _devices(config: Config) -> Mistakes:
    ids: set[str] = set()
    for number, device in enumerate(config.devices):
        if device.id.lower() in ids:
            yield ("devices", number, "id"), f"`{device.id}` is listed twice. Rename or remove one."
        ids.add(device.id.lower())


def _rooms(config: Config) -> Mistakes:
    """A codec guards the devices of its room, so it matters which those are."""
    spellings = {room.lower(): room for room in config.rooms}
    sites: dict[str, str] = {}
    for number, device in enumerate(config.devices):
        room, place = device.room or device.id, ("devices", number, "room")
        if (spelling := spellings.setdefault(room.lower(), room)) != room:
            yield place, f"The room `{room}` is `{spelling}` elsewhere. Spell both alike."
        elif device.site and (site := sites.setdefault(room, device.site)) != device.site:
            yield (
                place,
                f"The room `{room}` is already at the site `{site}`. "
                f"Give each room an id of its own, such as {device.site}-{room}.",
            )


def _credentials(config: Config) -> Mistakes:
    for place, source in sources(config):
        if source.credentials is not None and source.credentials not in config.credentials:
            # Not quoted: people put the password itself here.
            advice = did_you_mean(source.credentials, config.credentials)
            yield (*place, "credentials"), f"This names no entry of `credentials:`. {advice}"


def _sites(config: Config) -> Mistakes:
    named: list[tuple[Place, str | None]] = [
        (("devices", number, "site"), device.site) for number, device in enumerate(config.devices)
    ]
    for name, fleet in config.fleets.items():
        named += [(("fleets", name, "site_map", key), site) for key, site in fleet.site_map.items()]
    for name, role in config.roles.items():
        named += [(("roles", name, "sites", n), site) for n, site in enumerate(role.sites)]
    for number, hook in enumerate(config.notify):
        named += [(("notify", number, "sites", n), site) for n, site in enumerate(hook.sites)]
    for place, site in named:
        if config.sites and site and site != "*" and site not in config.sites:
            yield place, f"`{site}` is not under `sites:`. {did_you_mean(site, config.sites)}"


def _servers(config: Config) -> Mistakes:
    for name, role in config.roles.items():
        for number, server in enumerate(role.servers):
            if server != "*" and server not in config.servers:
                advice = did_you_mean(server, config.servers)
                place: Place = ("roles", name, "servers", number)
                yield place, f"`{server}` is not under `servers:`. {advice}"
    values = sorted({value for role in config.roles.values() for value in role.values})
    for name, entry in config.servers.items():
        for number, rule in enumerate(entry.rules):
            for argument, condition in rule.when.items():
                if (wanted := condition.get(ROLE_VALUE)) and wanted not in values:
                    place = ("servers", name, "rules", number, "when", argument)
                    yield place, f"No role has the value `{wanted}`. {did_you_mean(wanted, values)}"


def _writes(config: Config) -> Mistakes:
    for name, write in config.writes.items():
        if write.approval == "none" and name in _DESTRUCTIVE:
            yield ("writes", name, "approval"), ALWAYS_NEEDS_A_YES
        if name == "set_setting" and not write.keys:
            yield (
                ("writes", name),
                "List the settings that may change under `keys:`, each with its rule, "
                "as in `SystemUnit.Name: {type: string, maxLength: 50}`.",
            )
        if name != "set_setting" and write.keys:
            yield ("writes", name, "keys"), "Only set_setting takes `keys`. Remove it here."


def _setting_rules(config: Config) -> Mistakes:
    if "set_setting" not in config.writes:
        return
    for key, rule in config.writes["set_setting"].keys.items():
        place = ("writes", "set_setting", "keys", key)
        if is_secret_name(key):
            yield place, "This setting is a secret, and would pass through the model. Remove it."
        yield from rule_mistakes(rule, place)
