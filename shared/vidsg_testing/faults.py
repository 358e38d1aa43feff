"""Running jobs while parts of a deployment are killed, and comparing them with an undisturbed run."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2 as httpx
from sqlalchemy import select

from vidsg_core.settings import Settings
from vidsg_platform.db.tables import GraphRow, JobRow
from vidsg_platform.jobs.backend import Backend
from vidsg_testing.servers import VIDSG, Deployment, wait_until

CLIENTS = 8
PATIENCE_S = 900


def insist(http, method, route, **arguments):
    """Send a request until the gateway and its database are up to answer it."""

    def attempt():
        reply = http.request(method, route, **arguments)
        return reply.status_code != 503 and reply

    return wait_until(attempt, PATIENCE_S, [httpx.TransportError]).json()


def run_job(http, number, request):
    headers = {"Idempotency-Key": str(number), "Prefer": "respond-async"}
    job = insist(http, "POST", "/v1/predict", headers=headers, **request)
    route = f"/v1/jobs/{job['id']}"
    wait_until(lambda: insist(http, "GET", route, headers={"Prefer": "wait=5"})["ended_at"], PATIENCE_S)
    result = insist(http, "GET", f"{route}/result")
    result.get("video", {}).pop("id", None)
    return result


def run_jobs(deployment, requests, faults=(), seed=0):
    """Each fault strikes a random moment after a random number of jobs have ended."""
    draw = random.Random(seed)
    with ThreadPoolExecutor(CLIENTS) as clients:
        jobs = [clients.submit(run_job, deployment.http, *numbered) for numbered in enumerate(requests)]
        moments = sorted(draw.sample(range(1, len(jobs) - CLIENTS), len(faults)))
        for moment, fault in zip(moments, draw.sample(faults, len(faults)), strict=True):
            wait_until(lambda moment=moment: sum(job.done() for job in jobs) >= moment, PATIENCE_S)
            time.sleep(draw.uniform(0, 0.05))
            fault()
        return [job.result() for job in jobs]


def restart(process, *, kill=True):
    def fault():
        process.kill() if kill else process.stop()
        process.start()

    return fault


def compare(folder, requests, fault_count, seed, cluster=None, program=VIDSG, lease_s=5):
    """`cluster` is a running (Postgres, Redis), or None for the embedded server."""

    def deploy(name):
        settings = {"lease_s": lease_s}
        if cluster is None:
            return Deployment(folder / name, settings, program=program)
        settings |= {"database_url": cluster[0].new_database(), "broker_url": cluster[1].new_database()}
        return Deployment(folder / name, settings, ["grounder", "grounder"], program)

    with deploy("undisturbed") as deployment:
        expected = run_jobs(deployment, requests)
    with deploy("disturbed") as deployment:
        kinds = [restart(deployment.gateway)]
        if cluster:
            postgres, redis = cluster
            kinds += [*map(restart, [*deployment.workers, redis]), redis.flush, restart(postgres, kill=False)]
        results = run_jobs(deployment, requests, [kinds[n % len(kinds)] for n in range(fault_count)], seed)
    with Backend(Settings(**deployment.settings)) as backend, backend.database.session() as session:
        jobs = session.scalars(select(JobRow)).all()
        graphs = Counter(session.scalars(select(GraphRow.job_id).filter_by(draft_of=None)))
    logs = "".join(process.log.read_text() for process in (deployment.gateway, *deployment.workers))
    return {
        "jobs": len(jobs),
        "succeeded": sum(job.state == "succeeded" for job in jobs),
        "took_effect_once": sum(graphs[job.id] == 1 for job in jobs),
        "same_as_undisturbed": sum(got == wanted for got, wanted in zip(results, expected, strict=True)),
        "attempts_lost": logs.count("died on attempt"),
    }
