import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from vidsg_platform.jobs import callbacks
from vidsg_testing import stand_ins
from vidsg_testing.calls import NO_WAIT, Site, ok, picture, problem
from vidsg_testing.clock import let_time_pass
from vidsg_testing.servers import Deployment, free_port, wait_until


class Receiver:
    """Gives `answers`, each a status and headers, and then 204s. It is down until it is entered."""

    def __init__(self, *answers):
        self._port, self.answers, self.received = free_port(), list(answers), []
        self.url = f"http://127.0.0.1:{self._port}/hooks"

    def __enter__(receiver):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                receiver.received.append((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
                status, headers = receiver.answers.pop(0) if receiver.answers else (204, {})
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()

        receiver._server = ThreadingHTTPServer(("127.0.0.1", receiver._port), Handler)
        threading.Thread(target=receiver._server.serve_forever, args=(0.05,), daemon=True).start()
        return receiver

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def verify(site, delivery):
    return Webhook(site.get("/v1/callbacks/secret")["secret"]).verify(*delivery)


def wait_for_callback(site, job, **fields):
    return wait_until(lambda: (state := site.job(job)["callback"]).items() >= fields.items() and state)


def test_a_callback_arrives_although_the_gateway_was_killed_and_the_receiver_down(tmp_path):
    receiver = Receiver()
    with Deployment(tmp_path, {"callback_prefixes": receiver.url}, program=stand_ins.PROGRAM) as deployment:
        site = Site(deployment.http)
        job = site.submit(name="é.png", callback_url=f"{receiver.url}/1")
        wait_until(lambda: site.job(job)["callback"]["last_error"])
        deployment.gateway.kill()
        with receiver:
            deployment.gateway.start()
            deployment.wait_for_gateway()
            wait_for_callback(site, job, state="delivered")
        message = verify(site, receiver.received[0])
        assert (message["type"], message["data"]["id"]) == ("job.succeeded", job["id"])
        assert site.get(message["data"]["result_url"])["video"]["name"] == "é.png"

        body, headers = receiver.received[0]
        with pytest.raises(WebhookVerificationError):
            verify(site, (body.replace(b"succeeded", b"failed"), headers))
        ok(site.http.post("/v1/callbacks/secret"))
        with pytest.raises(WebhookVerificationError):
            verify(site, (body, headers))


def test_every_kind_of_job_and_of_ending_calls_back(start_site, cluster_settings, tmp_path):
    with Receiver() as receiver:
        site = start_site(callback_prefixes=receiver.url, **cluster_settings)
        hook = {"callback_url": f"{receiver.url}?token=hidden"}
        site.add(dataset="d", caption="A person holds a cup.")
        requests = {
            "predict": {"data": {"dataset": "d"} | hook},
            "batches": {"files": {"video": ("a.png", picture())}, "data": hook},
            "parse": {"json": {"captions": ["A person holds a cup."]} | hook},
            "labelings": {"json": {"datasets": ["d"]} | hook},
            "trainings": {"json": {"name": "m", "datasets": ["d"]} | hook},
            "evaluations": {"files": {"truth": b"?", "predictions": b"?"}, "data": hook},
            "locate": {"files": {"video": picture()}, "data": {"sentence": "a person sits"} | hook},
        }
        jobs = [ok(site.http.post(f"/v1/{route}", headers=NO_WAIT, **fields)) for route, fields in requests.items()]
        jobs.append(site.submit(script={"work_until": str(tmp_path / "never")}, **hook))
        site.http.post(f"/v1/jobs/{jobs[-1]['id']}/cancel")
        for job in jobs:
            wait_for_callback(site, job, state="delivered")
    types = {message["data"]["id"]: message["type"] for message in (verify(site, d) for d in receiver.received)}
    assert types == {job["id"]: f"job.{site.job(job)['state']}" for job in jobs}
    assert (len(receiver.received), len(set(types.values()))) == (len(jobs), 3)
    assert "hidden" not in site.http.get("/v1/jobs").text + site.http.get("/v1/models/m").text


def test_a_failure_is_tried_again_and_a_redirect_is_not_followed(start_site, monkeypatch):
    monkeypatch.setattr(callbacks, "FIRST_WAIT_S", 0.01)
    with (
        Receiver() as unlisted,
        Receiver((307, {"Location": unlisted.url}), (429, {"Retry-After": "3600"}), (410, {})) as receiver,
    ):
        site = start_site(callback_prefixes=receiver.url)
        job = site.submit(callback_url=receiver.url)
        wait_for_callback(site, job, last_error="It answered 429.")
        wait_for_callback(site, site.submit(callback_url=receiver.url), state="failed", attempts=1)
        assert site.job(job)["callback"]["attempts"] == 2
        let_time_pass(site.backend, hours=2)
        wait_for_callback(site, job, state="delivered", attempts=3)
    ids = [headers["webhook-id"] for _, headers in receiver.received]
    assert (ids.count(ids[0]), unlisted.received) == (3, [])


@pytest.mark.parametrize("is_any_listed", [False, True])
def test_an_unlisted_address_is_refused_before_anything_is_stored(start_site, is_any_listed):
    with Receiver() as receiver:
        site = start_site(callback_prefixes=[f"{receiver.url}/ours"] * is_any_listed)
        assert "VIDSG_CALLBACK_PREFIXES" in problem(site.predict(callback_url=f"{receiver.url}/ours-not"), 403)
        assert "not a URL" in problem(site.predict(callback_url="hooks"), 422)
    assert (site.get("/v1/jobs")["items"], site.stored_files(), receiver.received) == ([], [], [])
