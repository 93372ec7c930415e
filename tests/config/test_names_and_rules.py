"""A name or a rule that is slightly off must not quietly mean something else."""

import json

import pytest

from tests.support.gateway import run_pin
from tests.support.scripted_server import Scripted, tool
from tests.support.servers import cli, data, refusal, served, write_config
from tests.support.simulator import simulated


@pytest.mark.parametrize(
    ("role", "words"),
    [
        ({"approves": ["reboot"], "servers": ["*"]}, "Did you mean `reboot_device`?"),
        ({"approves": ["post_message"], "servers": ["*"]}, "no such write"),
        ({"approves": ["help_desk_post_message"]}, "also needs `servers: [Help-Desk]`"),
        ({"writes": ["help_desk_post_message"], "servers": ["*"]}, "no such write"),
    ],
)
def test_a_role_names_only_what_exists_also_beside_servers(tmp_path, role, words):
    servers = {"Help-Desk": Scripted(tmp_path, tools=[tool("post_message")]).entry()}
    path = write_config(tmp_path, {"servers": servers, "roles": {"leads": role}})

    result = cli("serve", "--config", path)

    assert result.exit_code == 2
    assert words in result.stderr


@pytest.mark.parametrize(("prefix", "start"), [(True, "help_desk_"), (False, "")])
def test_doctor_holds_what_a_role_approves_against_the_lock_file(tmp_path, prefix, start):
    servers = {"Help-Desk": Scripted(tmp_path, tools=[tool("post_message")]).entry(prefix=prefix)}
    names = [f"{start}post_message", f"{start}post_mesage", "reboot_device", "*"]
    roles = {"leads": {"approves": names, "servers": ["Help-Desk"]}}
    path = write_config(tmp_path, {"servers": servers, "roles": roles})

    def errors():
        checks = json.loads(cli("doctor", "--json", "--config", path).stdout)["checks"]
        return {check["subject"]: check["fix"] for check in checks if check["severity"] == "error"}

    assert list(errors()) == ["server Help-Desk"]
    run_pin(path, "--yes")
    assert errors() == {
        f"role leads approves {names[1]}": f"Correct it under `roles:`. Did you mean `{names[0]}`?"
    }


@pytest.mark.parametrize("too_loud", [100, "100"])
async def test_a_bound_without_a_type_holds_for_a_number_sent_as_text(tmp_path, too_loud):
    key = "audio.default_volume"
    writes = {"set_setting": {"approval": "none", "keys": {key: {"maximum": 70}}}}
    change = {"device_id": "board-1", "key": key, "dry_run": False}
    with simulated(scene="quiet") as sim:
        path = write_config(tmp_path, sim.config(writes=writes))
        async with served(path) as server, server.client() as client:
            result = await client.call_tool("set_setting", {**change, "value": too_loud})
            assert sim.journal == []
            assert refusal(result) == "bad-value"
            assert data(await client.call_tool("set_setting", {**change, "value": "60"}))[
                "verified"
            ]

    assert [write.body["value"] for write in sim.journal] == [60]


@pytest.mark.parametrize(
    ("rest", "line", "advice"),
    [
        ("    driver: PJLink", 4, "`pjlink`"),
        ("    driver: pjlink\n    ports:\n      usb:\n        driver: uhubct", 7, "`uhubctl`"),
    ],
)
def test_an_unknown_driver_is_named_at_its_own_line(tmp_path, rest, line, advice):
    path = tmp_path / "banksman.yaml"
    path.write_text(f"devices:\n  - id: a\n    url: 127.0.0.1\n{rest}\n")

    result = cli("serve", "--config", path)

    assert f"banksman.yaml:{line}: " in result.stderr
    assert f"Did you mean {advice}?" in result.stderr
