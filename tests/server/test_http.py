"""Who may reach the HTTP endpoint."""

import json
import socket
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import time_machine

from banksman.server import endpoint
from tests.support import needs
from tests.support.servers import BANKSMAN, cli, create_token, served, server_process

VOLUME = {"name": "set_volume", "arguments": {"device_id": "board-1", "level": 5}}


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
async def test_host_and_origin_are_checked_whatever_the_bind_address(configure, host):
    path = configure(public_url="https://rooms.example.com")
    # `host` is only what the server believes. Its socket is on loopback either way.
    async with served(path, host=host) as server, server.wire() as wire:

        async def status(**headers):
            return (await wire.post("tools/list", headers=headers)).status_code

        assert await status() == 200
        assert await status(Origin=server.base_url) == 200
        assert await status(Host="rooms.example.com", Origin="https://rooms.example.com") == 200
        assert await status(Host="other.example.com") == 421
        assert await status(Host="localhost.example.com") == 421
        assert await status(Origin="https://other.example.com") == 403
        assert await status(Origin="http://127.0.0.1:1") == 403
        assert await status(Origin="null") == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Mcp-Name": "list_devices"},
        {"Mcp-Method": "tools/list"},
        {"MCP-Protocol-Version": "2025-11-25"},
    ],
)
async def test_a_header_that_disagrees_with_the_body_is_refused(server, headers):
    async with server.wire() as wire:
        reply = await wire.post("tools/call", VOLUME, headers=headers)

    assert (reply.status_code, reply.json()["error"]["code"]) == (400, -32020)


async def test_a_request_over_a_mebibyte_is_refused_declared_or_not(server):
    async def chunks():
        for _ in range(17):
            yield b" " * 2**16

    async with server.http() as http:
        declared = await http.post(server.url, content=b" " * (2**20 + 1))
        streamed = await http.post(server.url, content=chunks())

    assert (declared.status_code, streamed.status_code) == (413, 413)


async def test_a_token_is_needed_and_only_reads_unless_asked(configure):
    path = configure()
    reader, writer = create_token(path, "reader"), create_token(path, "writer", "--write")
    async with served(path, auth=True) as server:

        async def post(token, method, params=None):
            async with server.wire(token=token) as wire:
                return await wire.post(method, params)

        for token in (None, reader + "x"):
            reply = await post(token, "tools/list")
            assert (reply.status_code, reply.headers["WWW-Authenticate"][:6]) == (401, "Bearer")
        lists = [(await post(token, "tools/list")).json()["result"] for token in (reader, writer)]
        assert lists[0] == lists[1]
        assert (await post(reader, "tools/call", {"name": "list_plans"})).status_code == 200
        refused = await post(reader, "tools/call", VOLUME)
        assert refused.status_code == 403
        assert "devices:write" in refused.headers["WWW-Authenticate"]
        assert not (await post(writer, "tools/call", VOLUME)).json()["result"]["isError"]

    assert [
        record["token"] for record in server.audit("--decision", "refused", "--event", "tool")
    ] == ["reader"]


async def test_a_token_is_stored_hashed_and_ends_when_expired_or_revoked(configure):
    path = configure()
    brief, revoked = create_token(path, "brief", "--days", "1"), create_token(path, "revoked")
    cli("token", "revoke", "revoked", "--config", path)
    async with (
        served(path, auth=True) as server,
        server.wire(token=brief) as first,
        server.wire(token=revoked) as second,
    ):
        assert (await second.post("tools/list")).status_code == 401
        assert (await first.post("tools/list")).status_code == 200
        with time_machine.travel(time.time() + 86_401):
            assert (await first.post("tools/list")).status_code == 401

    listed = json.loads(cli("token", "list", "--json", "--config", path).stdout)["tokens"]
    assert [(token["name"], token["state"]) for token in listed] == [
        ("brief", "valid"),
        ("revoked", "revoked"),
    ]
    assert not any(brief.encode() in file.read_bytes() for file in path.parent.glob("banksman.db*"))


async def test_a_session_serves_only_the_person_who_opened_it(configure):
    path = configure()
    mine, theirs = create_token(path, "mine"), create_token(path, "theirs", "--owner", "colleague")
    client = {"name": "raw", "version": "1"}
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    async with (
        served(path, auth=True) as server,
        server.http(mine) as http,
        server.http(theirs) as other,
    ):
        opened = await http.post(
            server.url, json={"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
        )
        session = {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}
        ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}

        assert (await other.post(server.url, json=ping, headers=session)).status_code == 404
        assert (await http.post(server.url, json=ping, headers=session)).status_code == 200


async def test_one_persons_open_requests_do_not_starve_another(configure, monkeypatch):
    monkeypatch.setattr(endpoint, "MAX_OPEN_REQUESTS_A_PERSON", 1)
    path = configure()
    mine, theirs = create_token(path, "mine"), create_token(path, "theirs", "--owner", "colleague")
    async with (
        served(path, auth=True) as server,
        server.client(token=mine) as client,
        client.listen(tools_list_changed=True),
        server.wire(token=mine) as greedy,
        server.wire(token=theirs) as other,
    ):
        refused = await greedy.post("tools/list")

        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert (await other.post("tools/list")).status_code == 200


async def test_a_full_server_answers_503_and_frees_the_socket(configure, monkeypatch):
    monkeypatch.setattr(endpoint, "MAX_OPEN_REQUESTS", 1)
    async with served(configure()) as server, server.client() as client, server.wire() as wire:
        async with client.listen(tools_list_changed=True):
            refused = await wire.post("tools/list")

        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert refused.headers["Connection"] == "close"


async def test_more_connections_than_the_usual_limit_on_files_shut_nobody_out(configure):
    limited = [needs.program("prlimit"), "--nofile=128:4096", *BANKSMAN]
    with (
        server_process(configure(), "--no-auth", command=limited) as server,
        ExitStack() as idle,
    ):
        address = urlsplit(server.url)
        for _ in range(300):
            idle.enter_context(socket.create_connection((address.hostname, address.port)))
        async with server.wire() as wire:
            assert (await wire.post("tools/list")).status_code == 200


def test_no_auth_is_refused_off_loopback(configure):
    result = cli("serve", "--http", "--no-auth", "--host", "192.0.2.1", "--config", configure())

    assert result.exit_code == 2
    assert "loopback" in result.stderr
