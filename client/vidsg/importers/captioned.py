"""Data sets of captions and timed sentences: Charades, Charades-STA, ActivityNet Captions and MSVD."""

import csv
import io
import json
from collections import defaultdict

from vidsg.importers.conversion import Conversion, read_text
from vidsg_core.files.captions import fit_span
from vidsg_core.schemas.captions import Caption


def charades_rows(conversion: Conversion) -> dict[str, dict[str, str]]:
    paths = conversion.find("Charades_v1_t*.csv")
    return {row["id"]: row for path in paths for row in csv.DictReader(io.StringIO(read_text(path)))}


def charades_captions(row: dict[str, str]) -> list[str]:
    """The script that was acted, and what viewers wrote."""
    return [text.strip() for text in (row["script"], *row["descriptions"].split(";")) if text.strip()]


def import_charades_sta(conversion: Conversion) -> None:
    rows = charades_rows(conversion)
    for path in conversion.find("charades_sta_*.txt"):
        moments = defaultdict(list)
        for line in filter(str.strip, read_text(path).split("\n")):
            head, sentence = line.split("##", 1)
            video_id, start_s, end_s = head.split()
            moments[video_id].append(Caption(text=sentence.strip(), start_s=float(start_s), end_s=float(end_s)))
        split = path.stem.removeprefix("charades_sta_")
        for video_id in filter(conversion.has_video, moments):
            _add_moments(conversion, split, video_id, moments[video_id], float(rows[video_id]["length"]))


def import_activitynet(conversion: Conversion) -> None:
    for path in conversion.find("train.json", "val_[12].json"):
        for key, video in json.loads(read_text(path)).items():
            video_id = key if key in conversion.videos else key.removeprefix("v_")
            if not conversion.has_video(video_id):
                continue
            moments = [
                Caption(text=sentence.strip(), start_s=start_s, end_s=end_s)
                for sentence, (start_s, end_s) in zip(video["sentences"], video["timestamps"], strict=True)
            ]
            _add_moments(conversion, path.stem, video_id, moments, video["duration"])
            conversion.add(f"{path.stem}_paragraphs", video_id, captions=[" ".join(m.text for m in moments)])


def _add_moments(conversion: Conversion, split: str, video_id: str, moments: list[Caption], duration_s: float) -> None:
    """The manifest has no times, so that training on it is weakly supervised."""
    conversion.add(split, video_id, captions=[moment.text for moment in moments])
    for moment in moments:
        span, fault = fit_span(moment, duration_s)
        if span is None:
            conversion.skipped["spans that are reversed or outside their video"] += 1
            continue
        kind = fault or "within"
        conversion.add(f"{split}_moments", video_id, sentence=moment.text, start_s=span[0], end_s=span[1], kind=kind)


def import_msvd(conversion: Conversion) -> None:
    path = conversion.find("AllVideoDescriptions.txt", "video_corpus.csv")[0]
    captions = defaultdict(list)
    if path.suffix == ".csv":
        for row in csv.DictReader(io.StringIO(read_text(path))):
            if row["Language"] == "English":
                captions["{VideoID}_{Start}_{End}".format(**row)].append(row["Description"])
    else:
        for line in read_text(path).split("\n"):
            video_id, _, text = line.strip().partition(" ")
            if text and not video_id.startswith("#"):
                captions[video_id].append(text)
    for video_id in filter(conversion.has_video, captions):
        conversion.add("train", video_id, captions=captions[video_id])
