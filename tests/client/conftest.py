import json
import signal
from types import SimpleNamespace

import pytest

from vidsg import Client
from vidsg.cli import main
from vidsg_testing.samples import write_picture
from vidsg_testing.servers import Deployment
from vidsg_testing.stand_ins import PROGRAM


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A real gateway and job system, whose predictions need no networks."""
    with Deployment(tmp_path_factory.mktemp("server"), {}, program=PROGRAM) as deployment:
        yield str(deployment.http.base_url)


@pytest.fixture
def client(server):
    with Client(server) as client:
        yield client


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with two pictures and an empty file."""
    monkeypatch.chdir(tmp_path)
    write_picture(tmp_path / "cat.jpg", "cat")
    write_picture(tmp_path / "cup.jpg", "cup")
    (tmp_path / "empty.mp4").touch()
    return tmp_path


@pytest.fixture
def vidsg(server, folder, monkeypatch, capfd):
    """Runs the command in this process."""
    monkeypatch.setenv("VIDSG_URL", server)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["vidsg", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capfd.readouterr()
        lines = [json.loads(line) for line in out.splitlines() if line.startswith("{")]
        return SimpleNamespace(status=ending.value.code, out=out, err=err, lines=lines)

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)
