"""A live feed's binary messages: a time, then a picture."""

import struct

from vidsg_core.errors import InvalidInput

_TIME = struct.Struct(">d")
MAX_TIME_S = 1e10


def pack_picture(time_s: float, picture: bytes) -> bytes:
    return _TIME.pack(time_s) + picture


def unpack_picture(message: bytes) -> tuple[float, bytes]:
    if len(message) <= _TIME.size or not 0 <= (time_s := _TIME.unpack_from(message)[0]) < MAX_TIME_S:
        raise InvalidInput("A picture's message is its time in seconds, as a big-endian float64, then a JPEG or PNG.")
    return time_s, message[_TIME.size :]
