"""Messages between the harness and its own workers, over a private socket pair."""

import pickle
import socket
import struct
from typing import Any

_HEADER = struct.Struct("<Q")


def send(connection: socket.socket, message: Any) -> None:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    connection.sendall(_HEADER.pack(len(data)) + data)


def receive(connection: socket.socket) -> Any:
    (size,) = _HEADER.unpack(_read(connection, _HEADER.size))
    return pickle.loads(_read(connection, size))


def _read(connection: socket.socket, size: int) -> bytearray:
    data = bytearray(size)
    view = memoryview(data)
    while view:
        count = connection.recv_into(view)
        if not count:
            raise EOFError
        view = view[count:]
    return data
