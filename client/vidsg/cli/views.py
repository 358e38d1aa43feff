"""Results as a person reads them."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from vidsg.cli.display import clock, plain, table, titled
from vidsg.cli.verdict import verdict_view
from vidsg_core.schemas.api.models import Model
from vidsg_core.schemas.captions import ParsedCaption, Triplet
from vidsg_core.schemas.graphs import Event, SceneGraph, VideoLabels, VideoSummary
from vidsg_core.schemas.locate import LocateResult

_LISTED_WORDS = 12


def _about(video: VideoSummary) -> str:
    facts = [
        video.duration_s and clock(video.duration_s),
        f"{video.width}x{video.height}",
        video.partial and "cut short",
    ]
    return ", ".join(str(fact) for fact in facts if fact)


def event_text(event: Event) -> Text:
    words = [plain(event.subject_label), Text(f"#{event.subject}", "dim"), plain(event.predicate, "bold cyan")]
    words += [plain(event.object_label)] if event.object_label else []
    words += [] if event.object is None else [Text(f"#{event.object}", "dim")]
    return Text(" ").join(words)


def _triplets_text(triplets: Sequence[Triplet]) -> Text:
    return Text("\n").join(
        Text(" ").join([plain(subject), plain(predicate, "bold cyan"), *([plain(thing)] if thing else [])])
        for subject, predicate, thing in triplets
    )


def graph_view(graph: SceneGraph) -> Group:
    events = sorted(graph.events, key=lambda event: (event.start_s, -event.score))
    rows = [(clock(e.start_s), clock(e.end_s), event_text(e), f"{e.score:.2f}") for e in events]
    first = 0 if graph.video.duration_s else 2  # a picture has no times
    view = table(
        [">from", ">to", "event", ">score"][first:], [row[first:] for row in rows], "Nothing was seen to happen."
    )
    return titled(graph.video.path, f"{_about(graph.video)}, model {graph.model}", view)


def labels_view(labels: VideoLabels) -> Group:
    rows = [(clock(s.start_s), clock(s.end_s), s.text, _triplets_text(s.triplets)) for s in labels.sentences]
    view = table([">from", ">to", "sentence", "triplets"], rows, "It has no sentences.")
    notes = (plain(f" {note.message}", "yellow") for note in labels.notes)
    return titled(labels.video.path, f"{_about(labels.video)}, {len(labels.frames)} frames labelled", view, *notes)


def caption_view(text: str, parsed: ParsedCaption) -> Group:
    rows = [(s.text, _triplets_text(s.triplets), ", ".join(s.unmapped)) for s in parsed.sentences]
    headers = ["sentence", "triplets"]
    if any(sentence.unmapped for sentence in parsed.sentences):
        return titled(text, "", table([*headers, "not in the vocabulary"], rows))
    return titled(text, "", table(headers, [row[:2] for row in rows], "Nothing was read from it."))


def spans_view(result: LocateResult) -> Group:
    rows = [(clock(span.start_s), clock(span.end_s), f"{span.score:.2f}") for span in result.spans]
    verdict = [] if result.found else [plain(" Not found." + (" The nearest misses:" if rows else ""), "yellow")]
    spans = [table([">from", ">to", ">score"], rows)] if rows or result.found else []
    return titled(result.sentence, result.video.path, *verdict, *spans)


def model_view(model: Model) -> Group:
    if model.card is None:
        return titled(model.name, "built in, untrained")
    card = model.card
    facts = card.model_dump(include={"videos", "videos_with_boxes", "captions", "model_written_captions"})
    facts |= {"corrections": card.corrections, "base_model": card.settings.base, "seed": str(card.seed)}
    facts |= card.report.model_dump(exclude={"assessment"}) | {
        "epochs": len(card.report.epochs),
        "best_epoch": str(card.report.best_epoch),
    }
    rows = [
        (plain(name.replace("_", " "), "dim"), _commonest(value) if isinstance(value, dict) else value)
        for name, value in facts.items()
        if value
    ]
    assessment = card.report.assessment
    verdict: list[RenderableType] = ["", verdict_view(assessment)] if assessment else []
    return titled(model.name, f"{model.task} model", table(["", ""], rows), *verdict)


def _commonest(counts: dict[str, int]) -> str:
    ranked = sorted(counts, key=lambda word: -counts[word])
    listed = ", ".join(f"{word} {counts[word]}" for word in ranked[:_LISTED_WORDS])
    return listed + (f", and {len(ranked) - _LISTED_WORDS} more" if ranked[_LISTED_WORDS:] else "")
