"""schemathesis against every route of a gateway whose steps are stand-ins."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from vidsg_core.settings import Settings
from vidsg_platform.db.keys import create_key
from vidsg_platform.jobs.backend import Backend
from vidsg_testing import stand_ins
from vidsg_testing.calls import Site, ok
from vidsg_testing.servers import Deployment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def fuzz(folder, settings, examples, seed, phases):
    services = ["segmenter", "aligner", "grounder", "trainer"] if settings else []
    with Deployment(folder, settings, services, stand_ins.PROGRAM) as deployment:
        site = Site(deployment.http)
        job = site.wait(site.submit(dataset="kitchen"))
        video_id = site.add(dataset="kitchen", caption="A person holds a cup.")["id"]
        ok(site.http.post("/v1/predict", data={"video_id": video_id}))
        ok(site.http.post("/v1/models", files={"file": stand_ins.model_file("kitchen")}))
        with Backend(Settings(**deployment.settings)) as backend:
            triplet = ("person", "holding", "cup")
            sentence = {"text": "A person holds a cup.", "triplets": [triplet], "start_s": 0, "end_s": 1}
            stand_ins.store_labels(backend, video_id, [sentence], [stand_ins.frame(0, triplet)])
            _, key = create_key(backend.database)
        known = {"path.job_id": job["id"], "path.video_id": video_id, "body.video_id": video_id}
        known |= dict.fromkeys(["path.name", "body.datasets[*]", "query.dataset"], "kitchen")
        configuration = ['warnings.fail-on = ["missing_auth"]']
        for number, (place, value) in enumerate(known.items()):
            configuration.append(f'dictionaries.d{number}.values = ["{value}"]')
            configuration.append(f'parameters."{place}" = {{ dictionary = "d{number}", probability = 0.5 }}')
        (folder / "schemathesis.toml").write_text("\n".join(configuration))
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.http.base_url}/openapi.json"]
        command += [f"--checks={CHECKS}", f"--max-examples={examples}", f"--seed={seed}", f"--phases={phases}"]
        command += ["--suppress-health-check=all", "--generation-database=none", "--request-timeout=90"]
        command += [f"--header=Authorization: Bearer {key}"]
        # Deleting comes last, so that the other routes still find the stored things.
        status = max(
            subprocess.run([*command, f"--{side}-method=DELETE"], cwd=folder, check=False).returncode
            for side in ("exclude", "include")
        )
    answered = Counter(json.loads(line).get("status") for line in deployment.gateway.log.read_text().splitlines())
    print("Statuses:", dict(answered))
    return status
