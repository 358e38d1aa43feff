"""A keyless server, called directly and through proxies that set no forwarding header."""

import socket
import sys
import threading
from contextlib import closing

import pytest
import uvicorn

from vidsg_gateway.access import Access, proxies
from vidsg_gateway.app import create_app


@pytest.fixture
def port(start_site):
    app = create_app(start_site(services=()).backend, Access.LOOPBACK)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield listener.getsockname()[1]
        server.should_exit = True
        thread.join()


def call(port, host, version="1.1"):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(f"GET /v1/jobs HTTP/{version}\r\nHost: {host}\r\nConnection: close\r\n\r\n".encode())
        return connection.makefile().read()


def test_only_a_direct_call_needs_no_key(port):
    assert "200 OK" in call(port, f"localhost:{port}")
    assert "HTTP/1.0, as nginx does" in call(port, f"127.0.0.1:{port}", "1.0")
    assert "sent to port 80" in call(port, "localhost")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says who holds a socket")
def test_a_program_that_is_serving_another_machine_needs_a_key(port, monkeypatch):
    assert proxies._is_remote("010200C0") and not proxies._is_remote("0000000000000000FFFF00000100007F")
    monkeypatch.setattr(proxies, "_is_remote", lambda host: host == "0200007F")  # 127.0.0.2 plays the other machine
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        assert "200 OK" in call(port, f"localhost:{port}")
        with socket.create_connection(proxy.getsockname(), source_address=("127.0.0.2", 0)), closing(proxy.accept()[0]):
            assert "is serving another machine" in call(port, f"localhost:{port}")


@pytest.mark.parametrize(("user_id", "is_refused"), [(33, True), (65534, True), (0, False), (1001, False)])
def test_a_system_service_needs_a_key(monkeypatch, user_id, is_refused):
    monkeypatch.setattr(proxies.os, "getuid", lambda: 1000)
    monkeypatch.setattr(proxies, "_tcp_sockets", lambda: [proxies._Socket(5000, "0100007F", 8000, "01", user_id, "1")])
    assert bool(proxies._inspect_caller.__wrapped__(5000, 8000, 0)) == is_refused
