"""On a real, small file system, which needs a system that lets a process mount one for itself."""

import json
import shlex
import subprocess

import pytest

from vidsg_testing.calls import picture
from vidsg_testing.servers import ROOT
from vidsg_testing.stand_ins import PROGRAM

SCRIPT = """
mount -t tmpfs -o size=24m none "$0/disk" || exit 77
export VIDSG_HOME="$0/disk/home"
vidsg predict "$0/long.jsonl" --dataset d > /dev/null
cat /dev/zero > "$0/disk/filler" 2> /dev/null
vidsg add "$0/large.png" --dataset e > /dev/null
cat /dev/zero >> "$0/disk/filler" 2> /dev/null
vidsg datasets delete d && vidsg add "$0/large.png" --dataset e
"""


def test_a_data_set_is_deleted_from_a_full_disk(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "a.png").write_bytes(picture() + bytes(3_000_000))
    (tmp_path / "large.png").write_bytes(picture() + bytes(2_000_000))
    (tmp_path / "long.jsonl").write_text(json.dumps({"video": "a.png", "metadata": {"frame_count": 10_000}}))
    script = SCRIPT.replace("vidsg ", f"{shlex.join(PROGRAM)} ")
    ran = subprocess.run(
        ["sh", "-c", 'unshare -rm sh -c "$0" "$1"', script, tmp_path], cwd=ROOT, capture_output=True, text=True
    )
    if ran.returncode in (77, 127) or ran.stderr.startswith("unshare:"):
        pytest.skip("no file system can be mounted here")
    assert "disk is full" in ran.stderr and "Traceback" not in ran.stderr
    assert (ran.returncode, json.loads(ran.stdout)["dataset"]) == (0, "e"), ran.stderr
