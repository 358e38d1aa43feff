"""The rows of a manifest, whether it is JSON Lines, JSON or a table."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from vidsg_core.errors import InvalidInput

_LINES_BEFORE_HEADER = 20
_DEEPEST = 50  # of lists and objects; much deeper, and they could not be sent back
_GAPS = ("NA", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL")  # as R, pandas, spreadsheets and databases write them
_SKIPPED = re.compile(r"(?:[\s,\ufeff]|(?:#|//|```).*)*")  # space, comments and code fences between JSON values


class Row(NamedTuple):
    place: str  # "line 3"
    fields: list[tuple[str, Any]]  # pairs, since a table may repeat a column
    fault: str | None = None


def json_rows(text: str, name: str) -> Iterator[Row]:
    """Objects one after another, or lists of them, or such a list under the key `videos`."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None)  # NaN is how pandas writes a gap
    line, start, end = 1, 0, 0
    while (following := _SKIPPED.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, following), following
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise InvalidInput(f"{name}, line {line}: it is nested too deeply.") from None
        except ValueError as error:  # also a number of thousands of digits
            if re.match(r'\[|\{\s*"videos"', text[start : start + 100]):
                raise InvalidInput(f"{name} is not valid JSON: {error}.") from error
            yield Row(f"line {line}", [], f"it is not valid JSON ({getattr(error, 'msg', 'a number is too long')})")
            end = text.find("\n{", start) % (len(text) + 1)
            continue
        if isinstance(value, dict) and isinstance(value.get("videos"), list):
            value = value["videos"]
        if isinstance(value, list):
            yield from (_json_row(f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield _json_row(f"line {line}", value)


def _json_row(place: str, value: Any) -> Row:
    if is_nested_too_deeply(value):
        return Row(place, [], "it is nested too deeply")
    if isinstance(value, dict):
        return Row(place, list(value.items()))
    return Row(place, [], 'it is not an object like {"video": "a.mp4", "captions": ["..."]}')


def is_nested_too_deeply(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        containers = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        )
        if not (level := [item for container in containers for item in container]):
            return False
    return True


def table_rows(text: str, name: str, is_video_column: Callable[[str], bool]) -> Iterator[Row]:
    """The header is the first line with a video column, under whichever delimiter gives it one."""
    lines = io.StringIO(text).readlines()
    skipped, delimiter, header = _find_header(lines, name, is_video_column)
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for raw_cells in reader:
            place, line = f"line {line}", skipped + reader.line_num + 1
            cells = ["" if cell.strip() in _GAPS else cell.strip() for cell in raw_cells]
            if not any(cells) or cells == header or cells == ["```"]:
                continue
            if delimiter != ",":  # Such a spreadsheet writes decimals with a comma.
                cells = [cell.replace(",", ".") if re.fullmatch(r"-?\d+,\d+", cell) else cell for cell in cells]
            fault = f"it has more cells than the header: put quotes around text with {delimiter!r} in it"
            yield Row(place, list(zip(header, cells, strict=False)), fault if any(cells[len(header) :]) else None)
    except csv.Error as error:
        raise InvalidInput(f"{name}, line {line}: a quotation mark is out of place ({error}).") from error


def _find_header(lines: list[str], name: str, is_video_column: Callable[[str], bool]) -> tuple[int, str, list[str]]:
    candidates = []
    for index, line in enumerate(lines[:_LINES_BEFORE_HEADER]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            if any(map(is_video_column, cells)):
                candidates.append((index + 1, delimiter, [cell.strip() for cell in cells]))
    if not candidates:
        raise InvalidInput(f"{name} has no header with a `video` column.")
    # A title that says just "Video" loses to the real header below it.
    return next((found for found in candidates if sum(map(bool, found[2])) > 1), candidates[0])
