"""Formats with a row for each frame or event."""

import codecs
import csv
import html
import json
from itertools import islice
from typing import Any, BinaryIO

from vidsg_core.exports.result import Result
from vidsg_core.schemas.graphs import Event

_COLUMNS = {"video": str, **{name: field.annotation for name, field in Event.model_fields.items()}}
_ROWS_PER_GROUP = 20_000


def write_jsonl(result: Result, output: BinaryIO) -> None:
    """The lines have the form of a truth file, so corrected ones can be trained on or scored against."""
    for frame in result.frames():
        line = json.dumps({"video": result.video.path, **frame.model_dump()}, ensure_ascii=False)
        output.write(f"{line}\n".encode())


def write_csv(result: Result, output: BinaryIO) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(output))
    writer.writerow(_COLUMNS)
    for event in result.all_events():
        writer.writerow(map(_as_plain_cell, (result.video.path, *event.model_dump().values())))


def _as_plain_cell(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_parquet(result: Result, output: BinaryIO) -> None:
    import pyarrow as pa  # slow to import, and only this format needs it
    import pyarrow.parquet as pq

    types: dict[Any, pa.DataType] = {str: pa.string(), int: pa.int64(), float: pa.float64()}
    types |= {kind | None: column for kind, column in types.items()}
    schema = pa.schema({name: types[kind] for name, kind in _COLUMNS.items()})
    rows = ({"video": result.video.path, **event.model_dump()} for event in result.all_events())
    with pq.ParquetWriter(output, schema) as writer:
        while group := list(islice(rows, _ROWS_PER_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))


def write_webvtt(result: Result, output: BinaryIO) -> None:
    output.write(b"WEBVTT\n")
    for event in sorted(result.all_events(), key=lambda event: (event.start_s, -event.score)):
        end_s = event.end_s if event.end_s > event.start_s else event.start_s + 1 / result.fps
        text = " ".join(f"{event.subject_label} {event.predicate} {event.object_label or ''}".split())
        output.write(f"\n{_clock(event.start_s)} --> {_clock(end_s)}\n{html.escape(text, quote=False)}\n".encode())


def _clock(time_s: float) -> str:
    minutes, milliseconds = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
