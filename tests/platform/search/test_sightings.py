from vidsg_core.schemas.graphs import FrameGraph
from vidsg_platform.search.sightings import sightings_in


def test_objects_with_one_label_share_a_sighting_until_a_long_gap():
    seen = {0: [("car", 0.9), ("car", 0.5)], 1: [("car", 0.6), ("cup", 0.9)], 3: [("car", 0.6)], 19: [("car", 0.3)]}
    frames = [
        FrameGraph(
            time_s=time_s,
            objects=[{"id": n, "label": label, "score": s, "box": (0, 0, 1, 1)} for n, (label, s) in enumerate(things)],
            relations=[],
        )
        for time_s, things in seen.items()
    ]
    found = [(one.subject_label, one.start_s, one.end_s, one.score) for one in sightings_in(frames, 1, 19.5)]
    assert found == [("car", 0, 4, 0.7), ("cup", 1, 2, 0.3), ("car", 19, 19.5, 0.1)]
