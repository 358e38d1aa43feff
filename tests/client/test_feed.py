import time

import numpy as np
import pytest

from vidsg import feed
from vidsg_core.errors import InvalidInput
from vidsg_core.timed_pictures import unpack_picture
from vidsg_media.decode import Frame
from vidsg_media.live import LiveSampler

PICTURE = np.zeros((8, 8, 3), np.uint8)


def times_taken(source, fps=10, work_s=0.0):
    pictures, times_s = feed.Feed(source, fps, pytest.fail), []
    pictures.wait_for_first()
    while message := pictures.take():
        times_s.append(unpack_picture(message)[0])
        time.sleep(work_s)
    return times_s


@pytest.mark.parametrize("is_real_time", [True, False])
def test_a_slow_reader_skips_frames_of_a_live_pipe_but_none_of_a_piped_file(is_real_time, monkeypatch):
    def frames(sampler):
        for step in range(8):
            yield Frame(step * (0.02 if is_real_time else 10), PICTURE)
            time.sleep(0.02)

    monkeypatch.setattr(LiveSampler, "__iter__", frames)
    monkeypatch.setattr(feed.Path, "is_file", lambda path: False)
    monkeypatch.setattr(feed, "MOST_LATE_S", 0.01 if is_real_time else -100)
    monkeypatch.setattr(feed, "CATCHING_UP_S_PER_S", 100)
    assert (len(times_taken("-", work_s=0.2)) < 8) == is_real_time


def test_timed_pictures_are_sampled():
    assert times_taken([(100 + step / 30, PICTURE) for step in range(31)], fps=2) == [0, 0.5, 1]


@pytest.mark.parametrize(("source", "cause"), [([], "no frames"), ([PICTURE / 2], "uint8"), ("missing.mp4", "missing")])
def test_a_source_that_gives_no_picture_says_why(source, cause):
    with pytest.raises(InvalidInput, match=cause):
        times_taken(source)
