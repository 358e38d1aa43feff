import io

from rich.console import Console

from vidsg import SceneGraph
from vidsg.cli.views import caption_view, graph_view, model_view, spans_view
from vidsg_core.schemas.api.models import Model, ModelCard
from vidsg_core.schemas.captions import ParsedCaption
from vidsg_core.schemas.locate import LocateResult

VIDEO = {"id": "1", "name": "a.mp4", "path": "a.mp4", "duration_s": 9, "width": 4, "height": 3}


def shown(view):
    Console(file=(text := io.StringIO()), width=120).print(view)
    return " ".join(text.getvalue().split())


def test_actions_are_shown_and_converted_without_an_object():
    common = {"subject": 1, "subject_label": "person", "object": None, "start_s": 0, "end_s": 1, "score": 0.5}
    events = [
        common | {"predicate": p, "object_label": o} for p, o in [("sitting down", None), ("drinking from", "cup")]
    ]
    graph = SceneGraph(video=VIDEO, model="default", frames=[], events=events)
    assert "person #1 sitting down 0.50 0:00.0 0:01.0 person #1 drinking from cup 0.50" in shown(graph_view(graph))
    assert list(graph.to_networkx().edges(data="object_label")) == [(1, 1, None), (1, 1, "cup")]
    assert graph.to_pandas()["object"].isna().all()
    parsed = ParsedCaption(sentences=[{"text": "He sits.", "triplets": [["person", "sitting", None]]}])
    assert shown(caption_view("He sits.", parsed)).endswith("person sitting")


def test_a_sentence_that_does_not_happen_is_said_not_to():
    asked = {
        "video": VIDEO,
        "model": "default",
        "sentence": "it rains",
        "spans": [{"start_s": 0, "end_s": 1, "score": 0}],
    }
    assert ["Not found" in shown(spans_view(LocateResult(**asked, found=found))) for found in (True, False)] == [
        False,
        True,
    ]


def test_a_model_shows_its_verdict():
    scores = {"precision": 1, "recall": 1, "f1": 1}
    predicate = {"predicate": "stirring", "wordings": ["stirring", "mixing"], "videos": 9, "keeps_base": False}
    predicate |= {"before": {"found": 2, "falsely_raised": 3}, "after": {"found": 8, "falsely_raised": 1}}
    stretch = {"video_id": "1", "video_name": "a.mp4", "start_s": 4, "end_s": 6, "predicate": "stirring", "score": 0.5}
    assessment = {"verdict": "better", "summary": "It is better.", "held_out_videos": 9, "folds": 3}
    assessment |= {"before": scores, "after": scores, "predicates": [predicate | {"verdict": "better"}]}
    report = dict.fromkeys(["training_videos", "validation_videos", "labelled_frames", "best_epoch"], 0)
    report |= {name: {} for name in ("labels_per_predicate", "unmapped_words", "unfound_objects")}
    report |= {"epochs": [], "assessment": assessment | {"caption_next": [stretch]}}
    counts = dict.fromkeys(
        ["seed", "videos", "videos_with_boxes", "captions", "model_written_captions", "corrections"], 0
    )
    card = ModelCard(settings={"name": "m", "datasets": ["d"]}, counts={}, report=report, vidsg_version="0", **counts)
    text = shown(model_view(Model(name="m", task="graph", created_at=None, card=card)))
    assert "It is better." in text
    assert "stirring (mixing) 9 2 -> 8 3 -> 1 better" in text
    assert text.endswith("a.mp4 0:04.0 0:06.0 stirring")
