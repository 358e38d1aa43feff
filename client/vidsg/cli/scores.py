"""Scores as tables."""

from rich.console import Group

from vidsg.cli.display import table, titled
from vidsg_core.schemas.evaluation import Evaluation, EventScores, GraphScores, MomentScores

_Table = tuple[list[str], dict[str, list[float]], str]  # headers, figures by row, and a note


def scores_view(scores: Evaluation) -> Group:
    match scores:
        case GraphScores():
            headers, figures, note = _graphs(scores)
        case MomentScores():
            headers, figures, note = _moments(scores)
        case EventScores():
            headers, figures, note = _events(scores)
    rows = [(name, *(f"{value:.1f}" for value in values)) for name, values in figures.items()]
    return titled(scores.task.capitalize(), note, table(headers, rows))


def _graphs(scores: GraphScores) -> _Table:
    recalls = {"with": scores.with_constraint, "semi": scores.semi_constraint, "no": scores.no_constraint}
    return (
        ["constraint", *(f">{name}@{k}" for name in ("R", "mR") for k in scores.no_constraint.recall)],
        {name: [*r.recall.values(), *r.mean_recall.values()] for name, r in recalls.items()},
        f"{scores.frames} frames, {scores.frames_without_prediction} with no prediction",
    )


def _moments(scores: MomentScores) -> _Table:
    return (
        ["queries", *(f">R1@{iou}" for iou in scores.all.recall_at_iou), ">mIoU", ">standard error"],
        {
            f"{kind} ({s.queries})": [*s.recall_at_iou.values(), s.mean_iou, s.mean_iou_standard_error]
            for kind, s in ({"all": scores.all} | scores.by_kind).items()
        },
        f"{scores.queries_without_prediction} with no prediction",
    )


def _events(scores: EventScores) -> _Table:
    groups = {"all": scores.all} | {f"{kind}s": s for kind, s in scores.by_kind.items()} | scores.by_predicate
    note = f"{scores.videos} videos, {scores.videos_without_prediction} with no prediction"
    if scores.texts_not_read:
        note += f"; {scores.texts_not_read} texts say nothing to score, such as {scores.first_texts_not_read[0]!r}"
    return (
        ["true events", ">precision", ">recall", ">F1"],
        {f"{name} ({s.true})": [s.precision, s.recall, s.f1] for name, s in groups.items()},
        note,
    )
