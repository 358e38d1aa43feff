"""Decoding no more than the sampled frames need, with the same pictures as decoding everything.

Timestamps say which packets are on screen at a tick before any is decoded. Of the others, those that no
frame refers to are skipped by the decoder, and those between a tick and the next key frame never reach it.
"""

from bisect import bisect_right, insort
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain, repeat

import av
from av.bitstream import BitStreamFilterContext

# Whether a frame that is displayed from one timestamp until another has to be decoded.
IsWanted = Callable[[int, int], bool]

_LOOKAHEAD = 32  # packets: more than any encoder reorders
_IDR_UNIT = 5
_MOST_HELD = 600  # packets kept waiting for a key frame to make them needless


def decode_wanted(
    stream: av.VideoStream, packets: Iterable[av.Packet], is_wanted: IsWanted
) -> Generator[av.VideoFrame, None, None]:
    """Every wanted frame, the last ones, and whichever others had to be decoded."""
    codec = stream.codec_context
    held: list[av.Packet] = []
    has_gap = False
    for packet, wanted, starts_afresh in _mark(packets, is_wanted):
        if starts_afresh and held and _is_whole_picture(stream, packet):
            held, has_gap = [], True
        held.append(packet)
        if not wanted and len(held) < _MOST_HELD:
            continue
        if has_gap:
            yield from _decode(codec, None)
            codec.flush_buffers()
        for waiting in held:
            codec.skip_frame = "DEFAULT" if wanted and waiting is packet else "NONREF"
            yield from _decode(codec, waiting)
        held, has_gap = [], False
    yield from _decode(codec, None)


def _decode(codec: av.VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
    """None drains the decoder. As in a player, a damaged packet costs its own frame and no more."""
    with suppress(av.FFmpegError):
        return codec.decode(packet)
    return []


def _is_whole_picture(stream: av.VideoStream, key: av.Packet) -> bool:
    """H.264 also flags as key the start of a gradual refresh, so only a packet with an IDR unit is trusted."""
    if stream.codec_context.name != "h264":
        return True
    with suppress(av.FFmpegError):
        only_idr = BitStreamFilterContext(f"filter_units=pass_types={_IDR_UNIT}", stream)
        return any(packet.size for packet in only_idr.filter(av.Packet(bytes(key))))  # a filter empties its packet
    return False


def _mark(packets: Iterable[av.Packet], is_wanted: IsWanted) -> Iterator[tuple[av.Packet, bool, bool]]:
    """Each packet, whether it is wanted, and whether no later wanted frame needs any packet before it."""
    upcoming: deque[av.Packet] = deque()
    timestamps: list[int] = []  # of the packets around this one, in order of display

    def wanted(pts: int | None) -> bool:
        following = len(timestamps) if pts is None else bisect_right(timestamps, pts)
        return pts is None or following == len(timestamps) or is_wanted(pts, timestamps[following])

    for index, arriving in enumerate(chain(packets, repeat(None, _LOOKAHEAD))):
        if arriving is not None:
            upcoming.append(arriving)
            if arriving.pts is not None and not arriving.is_discard:
                insort(timestamps, arriving.pts)
                del timestamps[: -4 * _LOOKAHEAD]
        if index >= _LOOKAHEAD:
            packet = upcoming.popleft()
            # Frames that follow a key frame but are displayed before it may refer to earlier ones.
            leading = (later.pts for later in upcoming if (later.pts or 0) < (packet.pts or 0))
            starts_afresh = packet.is_keyframe and not any(map(wanted, leading))
            yield packet, wanted(packet.pts) or not upcoming, starts_afresh
