"""What a connection leaves behind."""

import asyncio
import gc
import socket
import struct
import weakref

from starlette.responses import Response

from banksman.server.listening import bind, web_server
from tests.support.gateway import eventually

RESET_ON_CLOSE = (socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


async def test_a_connection_that_its_client_resets_is_freed_at_once():
    server = web_server(Response())
    open_connections = server.server_state.connections
    with bind("127.0.0.1", 0) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            writer.write(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
            await reader.readuntil(b"\r\n\r\n")
            [connection] = map(weakref.ref, open_connections)

            writer.get_extra_info("socket").setsockopt(*RESET_ON_CLOSE)
            writer.transport.abort()
            await eventually(lambda: not open_connections)
            gc.collect()

            assert connection() is None
        finally:
            server.should_exit = True
            await serving
