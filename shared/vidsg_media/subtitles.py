"""The subtitle track inside a video."""

from typing import BinaryIO

import av
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle
from pysubs2 import SSAEvent

from vidsg_core.errors import UnreadableMedia
from vidsg_core.files.captions import read_caption_text
from vidsg_core.files.cues import captions_from_events
from vidsg_core.files.kinds import is_caption_file, is_media_file
from vidsg_core.schemas.captions import Caption
from vidsg_media.container import open_container, picture_stream
from vidsg_media.limits import MediaLimits
from vidsg_media.stills import PictureSource


def read_captions(file: BinaryIO, name: str) -> list[Caption]:
    """The captions of a text file, or of a video's subtitle track: none when it has no such track."""
    if not is_caption_file(name):
        try:
            return captions_from_events(read_subtitle_track(file, name))
        except UnreadableMedia:
            if is_media_file(name):  # Otherwise it may be subtitles under another name.
                raise
    file.seek(0)
    return read_caption_text(file.read(), name)


def read_subtitle_track(file: BinaryIO, name: str) -> list[SSAEvent]:
    """Cues timed from the first frame, from the best track that is text and not pictures."""
    if PictureSource.open(file, name, MediaLimits()):
        return []
    with open_container(file, name) as container:
        tracks = [s for s in container.streams.subtitles if s.codec_context and s.codec_context.codec.text_sub]
        if not tracks:
            return []
        video = picture_stream(container, name)
        origin_s = (video.start_time or 0) * (video.time_base or 0)
        events = []
        try:
            for packet in container.demux(max(tracks, key=_preference)):
                if packet.pts is None:
                    continue
                start_ms = round(1000 * (packet.pts * packet.time_base - origin_s))
                end_ms = start_ms + round(1000 * (packet.duration or 0) * packet.time_base)
                for cue in packet.decode():
                    if isinstance(cue, AssSubtitle):  # FFmpeg gives every text format as ASS: 8 fields, then text
                        events.append(SSAEvent(max(0, start_ms), end_ms, cue.ass.decode().split(",", 8)[-1]))
        except av.FFmpegError as error:
            raise UnreadableMedia(f"{name} has a damaged subtitle track.") from error
        return events


def _preference(track: av.stream.Stream) -> tuple[bool, bool, bool]:
    """English first, as the built-in parser reads it. A forced track has only a few of the lines."""
    flags = track.disposition
    return track.language in ("en", "eng"), not flags & Disposition.forced, bool(flags & Disposition.default)
