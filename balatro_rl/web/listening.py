"""Opens the sockets that the servers listen on."""

import socket


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Returns its URL too."""
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OSError(f"cannot listen on {shown}:{port}: {error.strerror}; try another --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{shown}:{listener.getsockname()[1]}/"
