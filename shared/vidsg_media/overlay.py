"""Painting one frame's graph on its picture."""

import textwrap
import unicodedata
from collections import defaultdict
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from vidsg_core.schemas.graphs import FrameGraph
from vidsg_media.layout import Layout, Rect

# Light enough for dark text, and neighbours in the list are far apart in hue.
PALETTE = (
    "#ff8a80",
    "#ffd23f",
    "#4cc9f0",
    "#7ae582",
    "#ff8fd0",
    "#ffa552",
    "#b9a2ff",
    "#3fe0c5",
    "#d4ee5b",
    "#8fb4ff",
)
INK, PAPER = "#14171f", "#ffffff"

# A ranked list has far more than a picture can show, so only the best are drawn.
_MOST_ARROWS, _MOST_PREDICATES, _MOST_ACTORS, _MOST_OBJECTS = 8, 3, 8, 16
_SUPERSAMPLING = 3


def colour_of(object_id: int) -> str:
    return PALETTE[object_id % len(PALETTE)]


class Overlay:
    """Paints the frames of one video, keeping labels where they were from one to the next."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.text_px = max(14, round((size[0] * size[1]) ** 0.5 / 42))
        self._size, self._layout = size, Layout(size, 1.45 * self.text_px)
        self._line_px = max(2, round(self.text_px / 6))

    def paint(self, pixels: np.ndarray, graph: FrameGraph | None) -> Image.Image:
        image = Image.fromarray(pixels).resize(self._size, Image.Resampling.BILINEAR)
        if graph is None:
            return image
        arrows = _best_arrows(graph)
        actions = _best_actions(graph)
        related = {*actions, *(object_id for pair in arrows for object_id in pair)}
        things = sorted(graph.objects, key=lambda thing: (thing.id not in related, -thing.score))
        del things[max(_MOST_OBJECTS, len(related)) :]
        things.sort(key=lambda thing: thing.id)
        boxes = {thing.id: np.clip(thing.box, 0, 1) * (self._size * 2) for thing in things}
        self._layout.start_frame(list(boxes.values()))
        labels = []
        for thing in things:
            self._paint_box(image, boxes[thing.id], colour_of(thing.id))
            tag = label_image(f"{_shorten(thing.label)} {thing.id}", self.text_px, INK, colour_of(thing.id))
            if thing.id in actions:
                text = "\n".join(sorted(map(_shorten, actions[thing.id])))
                tag = _stacked(tag, label_image(text, self.text_px, PAPER, INK, colour_of(thing.id)))
            labels.append((tag, self._layout.place_tag(thing.id, boxes[thing.id], tag.size)))
        for (subject, target), predicates in sorted(arrows.items()):
            text = "\n".join(sorted(map(_shorten, predicates)))
            label = label_image(text, self.text_px, PAPER, INK, colour_of(subject))
            curve, rect = self._layout.place_arrow((subject, target), boxes[subject], boxes[target], label.size)
            self._paint_arrow(image, curve, colour_of(subject), colour_of(target))
            labels.append((label, rect))
        for label, rect in labels:
            image.paste(label, (round(rect[0]), round(rect[1])), label)
        return image

    def _paint_box(self, image: Image.Image, box: Rect, colour: str) -> None:
        draw = ImageDraw.Draw(image, "RGBA")
        x1, y1, x2, y2 = (round(value) for value in box)
        draw.rectangle((x1 - 1, y1 - 1, x2, y2), outline=INK + "70", width=self._line_px + 2)
        draw.rectangle((x1, y1, max(x1, x2 - 1), max(y1, y2 - 1)), outline=colour, width=self._line_px)

    def _paint_arrow(self, image: Image.Image, curve: np.ndarray, colour: str, head_colour: str) -> None:
        """The head has the object's colour, to tell overlapping boxes apart."""
        corner = np.floor(curve.min(0)) - self.text_px
        width, height = (np.ceil(curve.max(0)) + self.text_px - corner).astype(int) * _SUPERSAMPLING
        points, line_px = (curve - corner) * _SUPERSAMPLING, self._line_px * _SUPERSAMPLING
        head_px = 0.9 * self.text_px * _SUPERSAMPLING
        shaft = points[np.linalg.norm(points - points[-1], axis=1) > 0.7 * head_px]
        back = (shaft[-1] - points[-1]) / np.linalg.norm(shaft[-1] - points[-1]) * head_px
        wing = back[::-1] * (0.45, -0.45)
        head = [tuple(points[-1] + offset) for offset in (back + wing, 0, back - wing, back + wing)]
        # Pillow does not smooth lines, so they are drawn large on a layer and shrunk.
        layer = Image.new("RGBA", (width, height))
        draw = ImageDraw.Draw(layer)
        for fill, head_fill, edge_px in (
            (INK + "aa", INK + "aa", 2 * _SUPERSAMPLING),
            (colour, head_colour, 0),
        ):
            draw.line([*map(tuple, shaft), tuple(points[-1] + back / 2)], fill, line_px + edge_px, "curve")
            draw.circle(tuple(points[0]), 1.6 * line_px + edge_px / 2, fill)
            draw.polygon(head, head_fill)
            draw.line(head, head_fill, edge_px, "curve")
        arrow = layer.reduce(_SUPERSAMPLING)
        image.paste(arrow, (int(corner[0]), int(corner[1])), arrow)


@lru_cache(maxsize=256)
def label_image(text: str, text_px: int, colour: str, fill: str, outline: str | None = None) -> Image.Image:
    """Text on a rounded plate: a pill when it has an outline."""
    size_px = text_px * _SUPERSAMPLING
    font = ImageFont.load_default(size_px)
    padding, radius = (1.2, 0.7) if outline else (0.7, 0.2)  # in text heights
    lines = text.split("\n")
    width = round(max(map(font.getlength, lines)) + padding * size_px)
    height = round((0.3 + 1.15 * len(lines)) * size_px)
    plate = Image.new("RGBA", (width, height))
    draw = ImageDraw.Draw(plate)
    draw.rounded_rectangle((0, 0, width - 1, height - 1), radius * size_px, fill, outline, size_px // 11)
    for index, line in enumerate(lines):
        middle = width / 2, (0.725 + 1.15 * index) * size_px
        draw.text(middle, line, colour, font, anchor="mm", stroke_width=size_px / 60)
    return plate.reduce(_SUPERSAMPLING)


def _stacked(upper: Image.Image, lower: Image.Image) -> Image.Image:
    both = Image.new("RGBA", (max(upper.width, lower.width), upper.height + lower.height))
    both.paste(upper)
    both.paste(lower, (0, upper.height))
    return both


def _shorten(label: str) -> str:
    """Accents go too, as Pillow's own font has none."""
    plain = "".join(letter for letter in unicodedata.normalize("NFD", label) if not unicodedata.combining(letter))
    return "".join(textwrap.wrap(plain, 28, max_lines=1, placeholder="…"))


def _best_actions(graph: FrameGraph) -> dict[int, list[str]]:
    """By subject."""
    actions: dict[int, list[str]] = defaultdict(list)
    for action in sorted(graph.actions, key=lambda action: -action.score):
        actions[action.subject].append(f"{action.predicate} {action.object_label or ''}".strip())
    return {subject: texts[:_MOST_PREDICATES] for subject, texts in list(actions.items())[:_MOST_ACTORS]}


def _best_arrows(graph: FrameGraph) -> dict[tuple[int, int], list[str]]:
    """(subject, object) -> predicates"""
    arrows: dict[tuple[int, int], list[str]] = defaultdict(list)
    for relation in sorted(graph.relations, key=lambda relation: -relation.score)[: 2 * _MOST_ARROWS]:
        arrows[relation.subject, relation.object].append(relation.predicate)
    return {pair: predicates[:_MOST_PREDICATES] for pair, predicates in list(arrows.items())[:_MOST_ARROWS]}
