"""A real RTSP server on loopback, and a camera that plays a file to it."""

import socket

from vidsg_testing.servers import Process, find_program, free_port


class RtspServer(Process):
    def __init__(self, folder):
        self._folder, self._port = folder, free_port()
        self.url = f"rtsp://127.0.0.1:{self._port}/camera"
        settings = [f"rtspAddress: 127.0.0.1:{self._port}", "rtspTransports: [tcp]", "paths: {all_others: {}}"]
        settings += [f"{protocol}: false" for protocol in ("rtmp", "hls", "webrtc", "srt")]
        (folder / "mediamtx.yml").write_text("\n".join(settings))
        super().__init__([find_program("mediamtx"), "mediamtx.yml"], folder / "mediamtx.log", cwd=folder)

    def start(self):
        super().start()
        self.wait_for(lambda: socket.create_connection(("127.0.0.1", self._port)), [OSError]).close()
        return self

    def camera(self, video, *, loop=True):
        return _Camera(self, video, loop)


class _Camera(Process):
    """Plays in real time."""

    def __init__(self, server, video, loop):
        self._server = server
        command = [find_program("ffmpeg"), "-nostdin", "-v", "error", "-re", "-stream_loop", "-1" if loop else "0"]
        command += ["-i", str(video), "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", server.url]
        super().__init__(command, server.log.with_name("camera.log"))

    def _times_published(self):
        return self._server.log.read_text().count("is publishing")

    def start(self):
        before = self._times_published()
        super().start()
        self.wait_for(lambda: self._times_published() > before)
        return self
