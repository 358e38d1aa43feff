import os

import pytest

from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.parsing import ParsingOptions
from vidsg_platform.storage import Storage
from vidsg_segmenter.parse import parse_captions


@pytest.fixture(autouse=True)
def _no_real_llm(monkeypatch):
    for name in [name for name in os.environ if name.startswith("VIDSG_LLM_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def parse(tmp_path):
    def run(texts, vocabulary=None, progress=ignore_progress, **options):
        return parse_captions(texts, vocabulary, ParsingOptions(**options), Storage(str(tmp_path)), progress)

    return run


@pytest.fixture
def triplets(parse):
    """A caption's triplets, each as "subject/predicate/object", or "subject/predicate" for an action."""

    def run(text, vocabulary=None, **options):
        [caption] = parse([text], vocabulary, **options).captions
        return ["/".join(filter(None, triplet)) for sentence in caption.sentences for triplet in sentence.triplets]

    return run
