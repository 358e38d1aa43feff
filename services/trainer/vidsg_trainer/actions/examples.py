"""The main subjects of the training videos, frame by frame, with what is said of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidsg_core.arrays import Table, best_of_each
from vidsg_trainer.actions.mentions import Mention
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_vision.actions.lessons import feature_blocks, prior_chances
from vidsg_vision.actions.model import ActionModel, Scored, scenes_for_actions, subject_name
from vidsg_vision.scoring.scenes import SceneReader

# A sentence that the aligner placed holds up to the first of these from its span, and is false from the second on.
SLACK_S = (0.5, 2.5)
STRETCH_S = 45.0  # A long video is judged, and held out if it must be, in stretches of this length.
INDEPENDENT_S = 3.0  # Frames this far apart weigh as much as two separate clips.
DENIED_WEIGHT = 2.0


@dataclass
class Examples(Table):
    videos: np.ndarray  # [N], the number of its video
    stretches: np.ndarray  # [N], of its stretch within the video
    times_s: np.ndarray  # [N]
    features: np.ndarray  # [N, F]
    targets: np.ndarray  # [N, V] in 0..1
    denied: np.ndarray  # [N, V]: known to be false, and not merely unsaid
    weights: np.ndarray  # [N]
    base: np.ndarray  # [N, V], the base's chances
    worded: np.ndarray  # [N, V], those of the captions' own phrases


class ExampleReader:
    def __init__(self, reader: SceneReader, model: ActionModel, verbs: list[str], subjects: Sequence[str]) -> None:
        """`model` is the base, asked for each verb's phrases under the name that `worded_name` gives."""
        self._reader, self._model = reader, model
        self._verbs, self._subjects = verbs, subjects
        self._column_of = {verb: column for column, verb in enumerate(verbs)}
        self.block_sizes: list[int] = []

    def read(
        self, number: int, video: TrainingVideo, mentions: Sequence[Mention], denials: Sequence[Mention], stride: int
    ) -> Iterator[Examples]:
        """Every `stride`th frame, and at least one."""
        stride = min(stride, video.record.summary.frame_count)
        for window in scenes_for_actions(self._reader, video.record):
            for scored in self._model.score(*window):
                if (subject := subject_name(scored.label)) in self._subjects:
                    own = [mention for mention in mentions if mention.subject == subject]
                    yield self._examples(number, video, own, denials, stride, scored)

    def _examples(
        self,
        number: int,
        video: TrainingVideo,
        mentions: list[Mention],
        denials: Sequence[Mention],
        stride: int,
        scored: Scored,
    ) -> Examples:
        subjects, fps = scored.subjects, video.record.fps
        # A caption is about whoever is most in view.
        rows = best_of_each(subjects.frames, subjects.presence, 1)
        ticks = np.rint(subjects.times_s[rows] * fps)
        rows = rows[np.isin(subjects.frames[rows], subjects.scene.due) & (ticks % stride == stride // 2)]
        times_s, blocks = subjects.times_s[rows], feature_blocks(subjects, scored.movement)
        self.block_sizes = [block.shape[1] for block in blocks]

        targets = np.zeros((len(rows), len(self._verbs)), np.float32)
        denied = np.zeros(targets.shape, bool)
        for mention in mentions:
            if (column := self._column_of.get(mention.verb)) is not None:
                distance_s = np.maximum(mention.start_s - times_s, times_s + 1 / fps - mention.end_s)
                holds = np.interp(distance_s, SLACK_S, (1, 0)) if mention.is_placed else distance_s < 1 / fps
                targets[:, column] = np.maximum(targets[:, column], holds)
        for denial in denials:
            column, during = (
                self._column_of[denial.verb],
                (times_s + 1 / fps > denial.start_s) & (times_s <= denial.end_s),
            )
            # That a cup is not held takes nothing from a caption by which a phone is.
            if denial.thing and any(
                each.verb == denial.verb and each.thing not in (None, denial.thing) for each in mentions
            ):
                during &= targets[:, column] == 0
            denied[:, column] |= during
        duration_s = max(video.record.summary.duration_s, 1 / fps)
        weight = stride / fps / min(INDEPENDENT_S, duration_s)
        return Examples(
            videos=np.full(len(rows), number),
            stretches=(times_s * max(round(duration_s / STRETCH_S), 1) // (duration_s + 1e-3)).astype(int),
            times_s=times_s,
            features=np.hstack([block[rows] for block in blocks], dtype=np.float32),
            targets=targets * ~denied,
            denied=denied,
            weights=weight * np.where(denied.any(axis=1), DENIED_WEIGHT, 1),
            base=_chances(scored, self._verbs)[rows],
            worded=_chances(scored, list(map(worded_name, self._verbs)))[rows],
        )


def worded_name(verb: str) -> str:
    return f"{verb}, in the captions' words"


def _chances(scored: Scored, verbs: list[str]) -> np.ndarray:
    return prior_chances(scored.chances, verbs, len(scored.subjects)) * scored.clarity[:, None]
