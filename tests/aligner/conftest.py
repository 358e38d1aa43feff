import uuid

import pytest

from vidsg_platform.storage import Storage
from vidsg_testing.samples import compose, write_video
from vidsg_testing.scenes import perceived
from vidsg_testing.splicing import splice

SHOTS = ["rocket", "cat", "cup", "flower"]
SAMPLES = 4


@pytest.fixture(scope="session")
def slides(tmp_path_factory):
    """A video that shows each of the shots in turn."""
    frames = [compose({name: (0, 0, 1, 1)}) for name in SHOTS for _ in range(SAMPLES)]
    return write_video(tmp_path_factory.mktemp("slides") / "slides.mp4", frames, fps=2)


@pytest.fixture(scope="session")
def film(slides):
    """Real features of any length: film(("cat", 4), ("cup", 2)) is four seconds of cat, then two of cup."""
    storage = Storage(str(slides.parent))
    source = perceived(slides, storage=storage)
    last_of = {name: SAMPLES * place - 1 for place, name in enumerate(SHOTS, start=1)}

    def make(*shots):
        frames = [(source, last_of[name]) for name, length_s in shots for _ in range(round(2 * length_s))]
        return splice(storage, uuid.uuid4().hex, frames)

    return make
