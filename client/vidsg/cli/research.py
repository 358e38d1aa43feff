"""Public data sets, and scores against their truth."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vidsg.cli.display import table
from vidsg.cli.flags import VocabularyFlag, nest_settings
from vidsg.cli.scores import scores_view
from vidsg.cli.session import Report, run_async, session


@run_async
async def evaluate(
    truth: Annotated[str, Argument(help="Timed captions or labels, true graphs, or true moments.")],
    predictions: Annotated[str, Argument(help="From `predict` or `locate --from`.")],
    vocabulary: VocabularyFlag = None,
    semi_threshold: Annotated[
        float | None, Option(ge=0, le=1, help="Semi constraint keeps predicates above this.")
    ] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Such as frame_tolerance_s=0.5.")
    ] = None,
) -> None:
    """Score predictions: precision and recall of events, recall of graphs, or IoU of located sentences."""
    settings = nest_settings({"vocabulary": vocabulary, "semi_threshold": semi_threshold}, assignments)
    async with session() as (client, report):
        scores = await client.evaluate(truth, predictions, **settings)
        report.add(scores, scores_view(scores))


def import_(
    kind: Annotated[str, Argument(help="action-genome, vidhoi, vidvrd, activitynet, msvd or charades-sta.")],
    annotations: Annotated[Path, Argument(help="The folder of its label files.")],
    videos: Annotated[Path, Option(metavar="FOLDER", help="The folder of its videos.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where the new files go.")],
) -> None:
    """Turn a public data set into manifests, truth files and a vocabulary."""
    from vidsg.importers.datasets import import_dataset

    result = import_dataset(kind, annotations, videos, output)
    rows = [(str(output / name), lines) for name, lines in result.files.items()]
    rows += [(f"skipped: {reason}", count) for reason, count in result.skipped.items()]
    Report().add(result, table(["file", ">lines"], rows))
