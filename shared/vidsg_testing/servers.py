"""Throwaway servers and vidsg processes on free loopback ports, for tests and benchmarks."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx2 as httpx
import psycopg
import pytest
import redis
import s3fs

ROOT = Path(__file__).parents[2]
VIDSG = [str(Path(sys.executable).with_name("vidsg"))]
SERVER_SETTINGS = {f"VIDSG_{name}" for name in ("DATABASE_URL", "BROKER_URL", "STORAGE_URL", "URL", "API_KEY")}


def find_program(name):
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debian]))


def need_program(name, package):
    """Skip without it, unless this is CI, where everything must run."""
    if find_program(name) is None:
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing(f"{name} is not installed (it comes with {package})")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout_s=120, failures=()):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        with suppress(*failures):
            if value := condition():
                return value
        time.sleep(0.05)
    raise TimeoutError(f"{condition} stayed false for {timeout_s} s")


class Process:
    stop_signal = signal.SIGTERM

    def __init__(self, command, log, **options):
        self.command, self.log, self._options, self._process = command, Path(log), options, None

    @property
    def is_running(self):
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self):
        return self._process.pid

    def start(self):
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(self.command, stdout=log, stderr=log, **self._options)
        return self

    def stop(self, signal_number=None):
        if self.is_running:
            self._process.send_signal(signal_number or self.stop_signal)
        return self._process.wait(60)

    def kill(self):
        self.stop(signal.SIGKILL)

    def wait_for(self, condition, failures=()):
        def check():
            assert self.is_running, f"{self.command} has ended:\n{self.log.read_text()}"
            return condition()

        return wait_until(check, failures=failures)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Postgres(Process):
    stop_signal = signal.SIGQUIT  # its own kind of crash: the next start replays the log

    def __init__(self):
        self._folder, self._port = Path(tempfile.mkdtemp(prefix="vidsg-postgres-")), free_port()
        self._url = f"postgresql://vidsg@127.0.0.1:{self._port}/postgres"
        options = {"cwd": self._folder}
        if os.geteuid() == 0:  # which Postgres refuses to run as
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        initdb = [find_program("initdb"), "data", "-U", "vidsg", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        command = [find_program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self._port), "-k", "", "-F"]
        super().__init__(command, self._folder / "log", **options)

    def start(self):
        super().start()
        self.wait_for(lambda: psycopg.connect(self._url), [psycopg.OperationalError]).close()
        return self

    def new_database(self):
        """Really a schema, which is quicker to make and to delete."""
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self._url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{self._url}?options=-csearch_path%3D{name}"

    def restore(self, dump):
        """A new database with the contents of a file from pg_dump."""
        name = f"test_{uuid.uuid4().hex}"
        url = f"{self._url.rpartition('/')[0]}/{name}"
        with psycopg.connect(self._url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        commands = ["-v", "ON_ERROR_STOP=1", "-c", "DROP SCHEMA public", "-f", dump]
        subprocess.run([find_program("psql"), "-X", *commands, url], check=True, capture_output=True)
        return url

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)


class Redis(Process):
    def __init__(self, folder, *more_settings):
        self._port, self._numbers = free_port(), count()
        settings = ["--bind", "127.0.0.1", "--port", str(self._port), "--save", "", "--databases", "1000"]
        super().__init__([find_program("redis-server"), *settings, *more_settings], folder / "redis.log", cwd=folder)

    def start(self):
        super().start()
        self.wait_for(lambda: socket.create_connection(("127.0.0.1", self._port)), [OSError]).close()
        return self

    def new_database(self):
        return f"redis://127.0.0.1:{self._port}/{next(self._numbers)}"

    def flush(self):
        with redis.Redis(port=self._port) as client:
            client.flushall()


class SeaweedS3(Process):
    """`environment` lets a process use the bucket at `url`."""

    stop_signal = signal.SIGKILL
    url = "s3://vidsg/test"

    def __init__(self, folder):
        ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        command = [find_program("weed"), "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}"]
        command += ["-s3.port.iceberg=0", "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=30"]
        command += [f"-{name}={port}" for name, port in ports.items()]
        self._endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": uuid.uuid4().hex}
        self.files = s3fs.S3FileSystem(
            key="test", secret=keys["AWS_SECRET_ACCESS_KEY"], endpoint_url=self._endpoint, use_listings_cache=False
        )
        self.environment = keys | {"AWS_ENDPOINT_URL": self._endpoint, "AWS_EC2_METADATA_DISABLED": "true"}
        super().__init__(command, folder / "weed.log", cwd=folder, env=os.environ | keys)

    def start(self):
        super().start()
        self.wait_for(lambda: httpx.get(self._endpoint, trust_env=False), [httpx.TransportError])
        self.wait_for(lambda: self.files.mkdir("vidsg") or True, [OSError])
        return self


class Deployment:
    """A gateway, with a worker process for each of `services`. With no broker set, it is embedded."""

    def __init__(self, folder, settings, services=(), program=VIDSG):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._program = folder, program
        self.settings = {"home": folder / "home"} | settings
        self.environment = {name: value for name, value in os.environ.items() if name not in SERVER_SETTINGS}
        self.environment |= {f"VIDSG_{name.upper()}": str(value) for name, value in self.settings.items()}
        port = free_port()
        self.gateway = self.process("gateway", "serve", "--port", str(port))
        self.workers = [self.process(f"{name}-{index}", "worker", name) for index, name in enumerate(services)]
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False)

    def process(self, name, *arguments):
        return Process([*self._program, *arguments], self._folder / f"{name}.log", env=self.environment, cwd=ROOT)

    def wait_for_gateway(self):
        self.gateway.wait_for(lambda: self.http.get("/healthz").is_success, [httpx.TransportError])

    def __enter__(self):
        for process in (self.gateway, *self.workers):
            process.start()
        try:
            self.wait_for_gateway()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        for process in (self.gateway, *self.workers):
            process.kill()
