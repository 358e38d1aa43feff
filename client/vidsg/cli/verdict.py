"""Whether a training helped, and what to caption next."""

from rich.console import Group, RenderableType

from vidsg.cli.display import clock, plain, table
from vidsg_core.schemas.assessment import Assessment, PredicateAssessment
from vidsg_core.schemas.locate import LocatorAssessment

_STYLES = {"better": "green", "no better": "yellow", "too few to tell": "dim"}


def verdict_view(assessment: Assessment | LocatorAssessment) -> Group:
    parts: list[RenderableType] = [plain(f" {assessment.summary}", "bold")]
    if isinstance(assessment, LocatorAssessment):
        return Group(*parts)
    if assessment.predicates:
        headers = ["predicate", ">videos", ">found", ">falsely raised", "verdict"]
        caption = " Counted in held-out videos, before and after training:"
        parts += ["", plain(caption, "dim"), table(headers, map(_predicate_row, assessment.predicates))]
    if assessment.caption_next:
        rows = [(s.video_name, clock(s.start_s), clock(s.end_s), s.predicate) for s in assessment.caption_next]
        parts += ["", plain(" Caption these next:", "dim"), table(["video", ">from", ">to", "unsure of"], rows)]
    return Group(*parts)


def _predicate_row(row: PredicateAssessment) -> tuple[object, ...]:
    others = [wording for wording in row.wordings if wording != row.predicate]
    name = row.predicate + (f" ({', '.join(others)})" if others else "")
    if row.verdict == "too few to tell":  # Its counts would be taken for a result.
        return name, row.videos, "", "", plain(row.verdict, _STYLES[row.verdict])
    return (
        name,
        row.videos,
        f"{row.before.found} -> {row.after.found}",
        f"{row.before.falsely_raised} -> {row.after.falsely_raised}",
        plain(row.verdict + ("; left as it was" if row.keeps_base else ""), _STYLES[row.verdict]),
    )
