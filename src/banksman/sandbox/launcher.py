"""The first program inside a sandbox. It is run from its text, on the standard library alone.

It takes the command and its environment from a socket, so that neither shows in a process list
and bubblewrap itself never runs under the child's variables. For a child with a network it opens
the proxy's port, which exists only in here, and hands the listening socket out. Then it becomes
the command.
"""

import json
import os
import signal
import socket
import sys

READY = b"ready"


def main() -> None:
    channel = socket.socket(fileno=int(sys.argv[1]))
    channel.set_inheritable(False)
    with channel.makefile("rb") as lines:
        order = json.loads(lines.readline())
    environment = order["env"]
    listeners = [socket.create_server(("127.0.0.1", 0))] if order["proxy"] else []
    for listener in listeners:
        proxy = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
            environment[name] = proxy
        environment["NODE_USE_ENV_PROXY"] = "1"
    if sys.platform != "win32":  # for the type checker: this runs only on Linux
        socket.send_fds(channel, [READY], [listener.fileno() for listener in listeners])
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
    program = order["argv"][0]
    try:
        os.execvpe(program, order["argv"], environment)
    except OSError as error:
        print(
            f"{program} can't be run in the sandbox: {error.strerror}. "
            "If it needs files outside the system's folders, name them under sandbox.read.",
            file=sys.stderr,
        )
        sys.exit(127)


if __name__ == "__main__":
    main()
