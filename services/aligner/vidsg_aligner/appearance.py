"""The steps that compare words with how videos look, for search and for summaries."""

from functools import lru_cache

import numpy as np
from sqlalchemy import select

from vidsg_aligner.likeness import direction_of, likeness_of
from vidsg_platform.db.tables import IndexEntryRow, VideoRow
from vidsg_platform.jobs.run import Run
from vidsg_platform.search.entries import open_vectors
from vidsg_platform.search.work import (
    PLAUSIBLE,
    SHOWN,
    ActivitiesResult,
    ActivitiesWork,
    MatchResult,
    MatchWork,
    Moment,
)
from vidsg_vision.backbones.encoder import embed_phrases, embed_sentences
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.features.segments import segments_of

NEAREST_SEGMENTS = 400
COMPARED_S = 30  # of a long moment, from its start


@lru_cache(maxsize=1024)
def _embed_recent(text: str) -> np.ndarray:
    return embed_sentences([text])[0]


def _embed(run: Run, texts: list[str]) -> np.ndarray:
    """[N, D]. The disk cache spares the next command the text encoder, but would keep all of a server's queries."""
    return embed_phrases(texts) if run.backend.owner else np.stack([_embed_recent(text) for text in texts])


def match_appearance(run: Run, work: MatchWork) -> None:
    library = _Library(run, _embed(run, [work.text]))
    found = MatchResult(likenesses=library.likenesses(work.moments), moments=library.showing(work.dataset))
    run.result = found.model_dump(mode="json")


class _Library:
    def __init__(self, run: Run, text: np.ndarray) -> None:
        """`text` is an embedding [1, D]."""
        space = network_settings().encoder
        self._database, self._text = run.database, text
        self._vectors = open_vectors(run.storage, run.job.project, space)
        self._entries = select(IndexEntryRow.id, IndexEntryRow.video_id).filter_by(space=space)

    def showing(self, dataset: str | None) -> list[Moment]:
        while segments := self._vectors.nearest(direction_of(self._text[0]), NEAREST_SEGMENTS, dataset):
            ids = set(segments.entry_ids)
            with self._database.session() as session:
                entries = session.execute(self._entries.where(IndexEntryRow.id.in_(ids)))
                video_ids = {entry.id: entry.video_id for entry in entries if entry.video_id}
            if deleted := ids - video_ids.keys():  # They must not take the places of the videos that are left.
                self._vectors.delete(deleted)
                continue
            [likenesses] = likeness_of(self._text, segments.embeddings)
            videos = [video_ids[entry_id] for entry_id in segments.entry_ids]
            rows = zip(videos, segments.starts_s, segments.ends_s, likenesses.tolist(), strict=True)
            return [Moment(*row) for row in rows if row[-1] >= SHOWN]
        return []

    def likenesses(self, moments: list[Moment]) -> list[float | None]:
        """Of each moment, that of its best segment."""
        with self._database.session() as session:
            entries = session.execute(self._entries.where(IndexEntryRow.video_id.in_({m.video_id for m in moments})))
            entry_ids = {entry.video_id: entry.id for entry in entries}
        spans = [(entry_ids.get(m.video_id, ""), m.start_s, min(m.end_s, m.start_s + COMPARED_S)) for m in moments]
        segments = self._vectors.overlapping(set(spans)) if entry_ids else None
        if not segments:
            return [None] * len(moments)
        [likenesses] = likeness_of(self._text, segments.embeddings)

        def best_in(entry_id: str, start_s: float, end_s: float) -> float | None:
            overlaps = (segments.starts_s == start_s) | ((segments.starts_s < end_s) & (segments.ends_s > start_s))
            return max(likenesses[overlaps & (segments.entry_ids == entry_id)].tolist(), default=None)

        return [best_in(*span) for span in spans]


def match_activities(run: Run, work: ActivitiesWork) -> None:
    """Reads each video's own features, since one that is in no data set is in no index."""
    with run.database.session() as session:
        videos = list(session.scalars(select(VideoRow).where(VideoRow.id.in_(work.fps_by_video))))
    texts = _embed(run, work.texts)
    found = ActivitiesResult(moments={text: [] for text in work.texts}, unseen_video_ids=[])
    for video in run.each("matching", videos):
        record = FeatureRecord(run.storage, video.sha256, work.fps_by_video[video.id])
        if not record.exists():
            found.unseen_video_ids.append(video.id)
            continue
        segments = segments_of(record.timeline(), record.summary.duration_s)
        for text, likenesses in zip(work.texts, likeness_of(texts, segments.embeddings), strict=True):
            rows = zip(segments.starts_s, segments.ends_s, likenesses.tolist(), strict=True)
            found.moments[text] += [Moment(video.id, *row) for row in rows if row[-1] >= PLAUSIBLE]
    run.result = found.model_dump(mode="json")
