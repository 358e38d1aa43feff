"""Choosing the regions to keep: those that look like something, above all near people."""

import numpy as np

from vidsg_core import boxes
from vidsg_vision.backbones.owlvit.passes import Candidates
from vidsg_vision.backbones.owlvit.whole_frames import View

KEPT_REGIONS = 64
DUPLICATE_IOU = 0.8
NEARNESS_LOGITS = 6.0  # what a region loses for lying a whole frame away from the nearest person


def select_regions(view: View, close_up: Candidates | None) -> Candidates:
    candidates = view.detections if close_up is None else Candidates.concatenate([view.detections, close_up])
    distance = boxes.gap(candidates.boxes[:, None], view.people).min(axis=1) if len(view.people) else 0
    order = np.argsort(NEARNESS_LOGITS * distance - candidates.best_logits, kind="stable")[: KEPT_REGIONS * 3 // 2]
    ranked = candidates.boxes[order]
    return candidates[order[boxes.suppress(boxes.iou(ranked[:, None], ranked) > DUPLICATE_IOU)][:KEPT_REGIONS]]
