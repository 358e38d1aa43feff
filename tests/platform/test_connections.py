import subprocess
from types import SimpleNamespace

import psutil
import pytest
from sqlalchemy import text

from vidsg_core.errors import Unavailable
from vidsg_core.settings import Settings
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.broker import RedisBroker
from vidsg_testing.servers import Redis, free_port, need_program


def test_redis_must_show_a_trusted_certificate_for_its_own_name(tmp_path):
    need_program("redis-server", "redis")
    need_program("openssl", "openssl")
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=DNS:localhost"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key"]
    subprocess.run(["openssl", "req", "-x509", *key, *subject, "-out", "cert"], cwd=tmp_path, check=True)
    port, trusted = free_port(), f"?ssl_ca_certs={tmp_path}/cert"

    def length(host, query=""):
        return RedisBroker(Settings(broker_url=f"rediss://{host}:{port}/0{query}")).length("grounder")

    tls = ["--tls-port", str(port), "--tls-cert-file", "cert", "--tls-key-file", "key", "--tls-auth-clients", "no"]
    with Redis(tmp_path, *tls):
        assert length("localhost", trusted) == length("localhost", "?ssl_cert_reqs=none") == 0
        for address in [("localhost",), ("localhost", "?ssl_cert_reqs=requierd"), ("127.0.0.1", trusted)]:
            with pytest.raises(Unavailable, match="certificate verify failed"):
                length(*address)


def test_sqlite_keeps_a_write_ahead_log_only_on_a_local_disk(tmp_path, monkeypatch, start_site):
    def mount(fstype):
        mounts = {"/": "nfs", tmp_path: fstype, tmp_path / "home-not": "cifs"}
        listed = [SimpleNamespace(mountpoint=str(point), fstype=kind) for point, kind in mounts.items()]
        monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)

    for fstype, mode in {"ext4": "wal", "nfs4": "delete", "apfs": "wal", "fuse.sshfs": "delete"}.items():
        mount(fstype)
        with Backend(Settings(home=tmp_path / "home")) as backend, backend.database.session() as session:
            assert session.scalar(text("PRAGMA journal_mode")) == mode
    assert start_site().predict(dataset="d").status_code == 200
