import asyncio
from types import SimpleNamespace

import numpy as np

from vidsg import watching
from vidsg_core.errors import Unavailable
from vidsg_core.schemas.graphs import SceneObject
from vidsg_core.schemas.live import LiveEvent, LiveFrame, WatchRequest


def test_a_lost_server_ends_the_events_and_the_next_one_gives_other_ids(monkeypatch):
    starts_s, notes = [0, 2], []

    async def exchange(*_):
        time_s = starts_s.pop(0)
        yield LiveFrame(time_s=time_s, objects=[SceneObject(id=1, label="person", box=(0, 0, 1, 1))], relations=[])
        statement = {
            "subject": 1,
            "subject_label": "person",
            "predicate": "waving",
            "object": None,
            "object_label": None,
        }
        yield LiveEvent(type="event_started", start_s=time_s, end_s=time_s + 0.5, score=1, **statement)
        if starts_s:
            raise Unavailable("It is gone.")

    async def watch():
        pictures = [np.zeros((8, 8, 3), np.uint8)]
        return [
            u async for u in watching.watch_feed(SimpleNamespace(retry_s=9), pictures, WatchRequest(), notes.append)
        ]

    monkeypatch.setattr(watching, "_exchange", exchange)
    monkeypatch.setattr(watching, "RETRY_EVERY_S", 0)
    _, _, ended, frame, started = asyncio.run(watch())
    assert (ended.type, ended.subject, ended.end_s) == ("event_ended", 1, 0.5)
    assert (frame.objects[0].id, started.subject, frame.skipped) == (2, 2, 3)
    assert notes[0] == "It is gone. Reconnecting."
