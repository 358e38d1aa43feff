"""One scene, saved in each of the ways that real files are."""

import io
import struct
from fractions import Fraction
from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc
from PIL import ExifTags, Image

from vidsg_testing.samples import compose, walking_box, write_video

FPS, DURATION_S, SIZE = 10, 3, (320, 240)
QUIET_X265 = {"x265-params": "log-level=none:pools=1:keyint=8:open-gop=1", "preset": "ultrafast"}


@cache
def scene(size=SIZE):
    count = FPS * DURATION_S
    return [compose({"person": walking_box(index / count)}, size) for index in range(count)]


def saved(suffix=".mp4", frames=scene, **encoding):
    return lambda folder: write_video(folder / f"scene{suffix}", frames(), fps=FPS, **encoding)


def turned(degrees, mirror=False):
    """A player rotates anticlockwise and then mirrors, so the stored frames have the opposite done."""
    return saved(
        frames=lambda: [np.rot90(frame[:, ::-1] if mirror else frame, -degrees // 90) for frame in scene()],
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirror),
    )


def tagged(**fields):
    def prepare(stream):
        for name, value in fields.items():
            setattr(stream.codec_context, name, value)

    return prepare


def patched(write, change):
    def write_patched(folder):
        path = write(folder)
        content = path.read_bytes()
        assert change(content) != content
        path.write_bytes(change(content))
        return path

    return write_patched


def with_duration_ms(content, duration_ms):
    place = content.index(b"\x44\x89\x88") + 3  # Matroska's Duration element
    return content[:place] + struct.pack(">d", duration_ms) + content[place + 8 :]


def with_absurd_headers(content):
    for box in (b"mvhd", b"mdhd"):  # of an MP4's movie and of its track
        place = content.rindex(box) + 20
        content = content[:place] + b"\x7f\xff\xff\x00" + content[place + 4 :]
    return content


def variable_rate(folder):
    kept = [0, 1, 2, 5, 10, 11, 15, 16, 17, 18, 20, 25, 28, 29]
    return write_video(folder / "scene.mkv", [scene()[i] for i in kept], times_s=[i / FPS for i in kept])


def trimmed(folder):
    """The first seven frames are needed to decode the rest, but an edit list hides them."""
    frames = [compose({"cat": (0, 0, 1, 1)})] * 7 + scene()
    times_s = [(index - 7) / FPS for index in range(len(frames))]
    return write_video(folder / "scene.mp4", frames, times_s=times_s, options={"sc_threshold": "0"})


def resized_midway(folder):
    """Two recordings end to end, so the clock starts again too."""
    parts = write_video(folder / "a.ts", scene()[:15]), write_video(folder / "b.ts", scene((480, 360))[15:])
    (folder / "scene.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    return folder / "scene.ts"


def woven():
    """The odd rows show a later moment."""
    frames = [frame.copy() for frame in scene()]
    for frame, later in zip(frames, scene()[5:] + scene()[:5], strict=True):
        frame[1::2] = later[1::2]
    return frames


def cover_first(folder):
    path = folder / "scene.mkv"
    with av.open(str(saved()(folder))) as source, av.open(str(path), "w") as target:
        cover = target.add_stream("mjpeg", FPS, pix_fmt="yuvj420p", width=640, height=640)
        video = target.add_stream_from_template(source.streams.video[0])
        target.mux(cover.encode(av.VideoFrame.from_ndarray(compose({"cat": (0, 0, 1, 1)}, (640, 640)))))
        for packet in source.demux():
            if packet.size:
                packet.stream = video
                target.mux(packet)
    return path


def high_dynamic_range(transfer):
    """White at 203 nits, by the formulas of ITU-R BT.2100 and BT.2087."""

    def write(folder):
        to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
        path = folder / "scene.mkv"
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", FPS, pix_fmt="yuv420p10le", width=SIZE[0], height=SIZE[1])
            tagged(color_trc=transfer, color_primaries=ColorPrimaries.BT2020, colorspace=Colorspace.BT2020)(stream)
            for pixels in scene():
                nits = 203 * (pixels / np.float32(255)) ** 2.4 @ to_bt2020.T.astype(np.float32) + 1e-6
                signal = pq(nits) if transfer == ColorTrc.SMPTE2084 else hlg(nits)
                frame = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), "rgb48le")
                frame = frame.reformat(format="yuv420p10le", dst_colorspace=Colorspace.BT2020, dst_color_range="MPEG")
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return write


def pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    light = nits / 1000 * ((nits / 1000) @ [0.2627, 0.6780, 0.0593])[..., None] ** (-0.2 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-6)) + 0.55991073
    return np.where(light <= 1 / 12, np.sqrt(3 * light), bright)


def animated(suffix):
    def write(folder):
        first, *rest = map(Image.fromarray, scene())
        first.save(folder / f"scene{suffix}", save_all=True, append_images=rest, duration=1000 // FPS, method=0)
        return folder / f"scene{suffix}"

    return write


VIDEOS = {
    "plain": saved(),
    "rotated 90": turned(90),
    "rotated 180": turned(180),
    "rotated 270": turned(270),
    "mirrored": turned(0, mirror=True),
    "rotated and mirrored": turned(90, mirror=True),
    "wide pixels": saved(frames=lambda: scene((160, 240)), prepare=tagged(sample_aspect_ratio=Fraction(2))),
    "variable rate": variable_rate,
    "late start": saved(".mkv", times_s=[600 + index / FPS for index in range(FPS * DURATION_S)]),
    "edit list": trimmed,
    "no duration": saved(".webm", codec="libvpx-vp9", options={"cpu-used": "8"}, muxer={"live": "1"}),
    "huge duration": patched(saved(".mkv"), lambda content: with_duration_ms(content, 5e11)),
    "long duration": patched(saved(".mkv"), lambda content: with_duration_ms(content, 6e4)),
    "absurd MP4 headers": patched(saved(muxer={"use_editlist": "0"}), with_absurd_headers),
    "tiny duration": patched(saved(".mkv"), lambda content: with_duration_ms(content, 1)),
    "frame count of zero": saved(muxer={"movflags": "frag_keyframe+empty_moov"}, options={"g": "8"}),
    "10-bit": saved(pix_fmt="yuv420p10le"),
    "HDR10": high_dynamic_range(ColorTrc.SMPTE2084),
    "HLG": high_dynamic_range(ColorTrc.ARIB_STD_B67),
    "interlaced": saved(
        ".ts", woven, pix_fmt="yuv422p", options={"flags": "+ildct+ilme", "field_order": "tt", "crf": "12"}
    ),
    "resized midway": resized_midway,
    "cover first": cover_first,
    "tags not UTF-8": patched(
        saved(prepare=lambda stream: stream.container.metadata.update(title="caf_")),
        lambda content: content.replace(b"caf_", b"caf\xe9"),
    ),
    "awkward name": lambda folder: saved()(folder).rename(folder / "-é x: %03d.MP4"),
    "wrong extension": lambda folder: saved(".mkv")(folder).rename(folder / "scene.jpg"),
    "trailing bytes": patched(saved(), lambda content: content + b"written by a phone" * 9),
    "HEVC": saved(codec="libx265", options=QUIET_X265),
    "H.264 in AVI": saved(".avi"),
    "bare H.264": saved(".h264"),
    "MJPEG": saved(".avi", codec="mjpeg", pix_fmt="yuvj420p", options={"qmax": "4"}),
    "Flash": saved(".flv"),
    "Windows Media": saved(".wmv", codec="wmv2", options={"qmax": "4"}),
    "GIF": animated(".gif"),
    "WebP": animated(".webp"),
}


def still(image_format, change=lambda image: image, orientation=1):
    """EXIF orientations 6 and 8 are stored on their side, 3 upside down and 2 mirrored."""
    turns = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 5: "TRANSPOSE", 6: "ROTATE_90", 8: "ROTATE_270"}

    def write():
        image, exif, file = change(Image.fromarray(scene()[0])), Image.Exif(), io.BytesIO()
        if orientation in turns:
            image, exif[ExifTags.Base.Orientation] = (
                image.transpose(Image.Transpose[turns[orientation]]),
                orientation,
            )
        image.save(file, image_format, exif=exif.tobytes())
        return file.getvalue()

    return write


STILLS = {
    **{f"JPEG, orientation {number}": still("JPEG", orientation=number) for number in (1, 2, 3, 5, 6, 8)},
    **{f"{name}, on its side": still(name, orientation=6) for name in ("HEIF", "AVIF", "PNG", "WEBP", "TIFF")},
    "CMYK": still("JPEG", lambda image: image.convert("CMYK")),
    "palette": still("GIF"),
    "alpha": still("PNG", lambda image: image.convert("RGBA")),
    "grey": still("JPEG", lambda image: image.convert("L")),
    "16-bit grey": still("PNG", lambda image: Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257)),
}
