"""MOTChallenge text: frame, id, left, top, width, height, confidence, and then class and visibility or x, y and z."""

import re
from collections import defaultdict

from vidsg_core.files.text import describe_error
from vidsg_core.schemas.given import GivenBoxes, GivenFrame, GivenObject

# The numbered classes of its ground truth. The others are no objects: distractors, occluders, reflections, crowds.
CLASSES = {-1: "person", 1: "person", 2: "person", 3: "car", 4: "bicycle", 5: "motorcycle", 6: "cart", 7: "person"}
NOT_OBJECTS = range(8, 14)
COLUMNS_WITH_POSITION = 10


def mot_boxes(text: str) -> GivenBoxes:
    objects: dict[int, list[GivenObject]] = defaultdict(list)
    for number, line in enumerate(text.split("\n"), 1):
        cells = _cells(line)
        is_heading = not objects and not re.fullmatch(r"[\d.]+", cells[0])
        if not any(cells) or is_heading or line.startswith("#"):
            continue
        try:
            frame, thing = _read_row(cells)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"line {number}: {describe_error(error)}") from error
        objects[frame] += [thing] if thing else []
    if not objects:
        raise ValueError("they are neither JSON nor lines like `frame,id,left,top,width,height`")
    first = min(1, *objects)  # Frames count from 1, but some trackers write a frame 0.
    return GivenBoxes(unit="pixel", frames=[GivenFrame(index=f - first, objects=own) for f, own in objects.items()])


def _cells(line: str) -> list[str]:
    if re.search("[;\t]", line):  # Such a spreadsheet may write decimals with a comma.
        cells = re.split("[;\t]", line.replace(",", "."))
    else:
        cells = line.split("," if "," in line else None)
    cells = [cell.strip().strip('"') for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells or [""]


def _read_row(cells: list[str]) -> tuple[int, GivenObject | None]:
    if len(cells) < 6:
        raise ValueError("it needs six values: frame, id, left, top, width and height")
    frame, track, left, top, width, height = map(float, cells[:6])
    if frame < 0 or not frame.is_integer():
        raise ValueError(f"the frame is {cells[0]}, but must be a whole number from 1")
    confidence = float(cells[6]) if len(cells) > 6 else 1
    label = _label(cells)
    if label is None or confidence == 0 or width == 0 or height == 0:  # 0 marks what ground truth leaves out
        return int(frame), None
    return int(frame), GivenObject(
        id=int(track) if track >= 0 else None,
        label=label,
        score=confidence if 0 < confidence <= 1 else 1,
        box=(left, top, left + width, top + height),
    )


def _label(cells: list[str]) -> str | None:
    if len(cells) < 8:
        return "person"
    if cells[7][:1].isalpha():
        return cells[7]
    if len(cells) >= COLUMNS_WITH_POSITION:
        return "person"
    if (number := int(float(cells[7]))) not in CLASSES and number not in NOT_OBJECTS:
        raise ValueError(f"{cells[7]} is none of MOT's classes: write the class's name in the eighth column")
    return CLASSES.get(number)
