"""Aligning and locating with the real networks."""

import pytest
from pydantic import TypeAdapter, ValidationError

from vidsg_aligner.align import align_captions
from vidsg_aligner.locate import locate_sentence
from vidsg_core.errors import InvalidInput
from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.alignment import AlignmentOptions
from vidsg_core.schemas.captions import Caption, ParsedCaption
from vidsg_core.schemas.locate import FOUND_SCORE, Query
from vidsg_core.schemas.parsing import ParsingOptions
from vidsg_segmenter.parse import parse_captions
from vidsg_testing.samples import write_picture, write_walk
from vidsg_testing.scenes import perceived

METHODS = ["posterior", "adv", "even", "whole"]
CAT = "A cat stares at us."
STORY = f"{CAT} Then a cup of coffee stands on a saucer."


def near(*times_s):
    return pytest.approx(times_s, abs=1)


def times(*spans):
    return tuple(time_s for span in spans for time_s in (span.start_s, span.end_s))


def parse(storage, texts):
    return parse_captions(texts, None, ParsingOptions(), storage, ignore_progress).captions


def align(record, *captions, **settings):
    parsed = parse(record.storage, [caption.text for caption in captions])
    return align_captions(record, captions, parsed, AlignmentOptions(**settings))


def locate(record, text):
    return locate_sentence(record, text, parse(record.storage, [text])[0])


@pytest.mark.parametrize("method", ["posterior", "adv"])
def test_sentences_go_where_they_are_seen(film, method):
    record = film(("rocket", 5), ("cat", 3), ("flower", 4), ("cup", 12), ("rocket", 4))
    assert times(*align(record, Caption(text=STORY), method=method)) == near(5, 8, 12, 24)


def test_a_cue_that_lags_is_refined_and_a_match_far_from_it_is_ignored(film):
    record = film(("rocket", 10), ("cat", 6), ("rocket", 30), ("cat", 9), ("rocket", 5))
    cue = Caption(text=CAT, start_s=12, end_s=18)
    assert times(*align(record, cue)) == near(10, 16)
    assert times(*align(record, cue, cue_slack_s=0)) == (12, 18)


def test_a_short_cue_does_not_grow_to_its_verbs_usual_length(film):
    assert times(*align(film(("cat", 4)), Caption(text=CAT, start_s=1, end_s=2))) == (1, 2)


def test_cues_that_overrun_are_reversed_or_lie_outside(film):
    record = film(("rocket", 10), ("cat", 5))
    cues = [Caption(text=CAT, start_s=start_s, end_s=end_s) for start_s, end_s in [(9, 99), (4, 2), (20, 30)]]
    overrun, backwards, outside = align(record, *cues)
    assert times(overrun, backwards) == near(10, 15, 10, 15)
    assert [each.is_timed for each in (overrun, backwards, outside)] == [True, False, False]
    assert (outside.caption_index, *times(outside)) == (2, None, None)


@pytest.mark.parametrize(("write", "end_s"), [("picture", 0.5), ("blink", 0.2)])
def test_a_picture_or_a_video_shorter_than_a_sample_is_one_span(tmp_path, write, end_s):
    path = tmp_path / ("a.png" if write == "picture" else "a.mp4")
    write_picture(path, "cat") if write == "picture" else write_walk(path, "cat", duration_s=0.2)
    record = perceived(path)
    for method in METHODS:
        assert times(*align(record, Caption(text=STORY), method=method)) == (0, end_s) * 2
    assert times(*locate(record, STORY)) == (0, end_s)


@pytest.mark.parametrize("text", [CAT, "A cat opens its eyes."])
@pytest.mark.parametrize(("before_s", "length_s", "after_s"), [(21, 2, 7), (0, 2, 28), (25, 60, 15)])
def test_clear_events_of_any_length_are_found(film, text, before_s, length_s, after_s):
    record = film(("rocket", before_s), ("cat", length_s), ("flower", after_s))
    found = times(locate(record, text)[0])
    assert found == pytest.approx((before_s, before_s + length_s), abs=max(0.5, length_s / 15))


def test_spans_are_ranked_and_a_sentence_that_fits_nowhere_scores_low(film):
    record = film(("rocket", 8), ("cat", 5), ("rocket", 9), ("cat", 5), ("rocket", 8))
    first, second, *rest = locate(record, CAT)
    assert times(*sorted([first, second], key=times)) == near(8, 13, 22, 27)
    assert first.score >= second.score > FOUND_SCORE > max(span.score for span in rest)
    assert locate(record, "A woman sews a dress.")[0].score < FOUND_SCORE
    assert locate(record, f"{CAT} Then a woman sews a dress.")[0].score < FOUND_SCORE


def test_the_parts_of_a_compound_sentence_keep_their_order_and_stay_together(film):
    wrong_order, apart = [("cup", 6), ("cat", 6)], [("rocket", 100)]
    record = film(*wrong_order, *apart, ("cat", 6), ("cup", 6), *apart)
    best = locate(record, STORY)[0]
    assert times(best, *best.parts) == near(112, 124, 112, 118, 118, 124)


@pytest.mark.parametrize("text", ["", "  ", "?!", "_"])
def test_a_sentence_with_no_words_is_refused(film, text):
    with pytest.raises(ValidationError, match="has no words"):
        TypeAdapter(Query).validate_python(text)
    with pytest.raises(InvalidInput, match="has no words"):
        locate_sentence(film(("cat", 1)), text, ParsedCaption(sentences=[]))
