"""Labels in, a graph model out: a prior and a network for which things go together, then a lesson in actions."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from vidsg_core.errors import InvalidInput
from vidsg_core.models import ModelFolder
from vidsg_core.progress import Progress
from vidsg_core.schemas.training import EpochFigures, GraphTrainingOptions, GraphTrainingReport
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_trainer.actions.teach import teach
from vidsg_trainer.fitting import CHECKPOINT_FILE, Checkpoint, Fitter, fingerprint_of
from vidsg_trainer.graph.counting import LabelCounts, count_labels, estimate_prior, vocabulary_for
from vidsg_trainer.graph.examples import ClipStore
from vidsg_trainer.graph.learner import RelationLearner
from vidsg_trainer.graph.loss import CaptionLoss
from vidsg_trainer.graph.teaching import teach_objects
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_vision.actions.model import ActionModel
from vidsg_vision.graphs.model import GraphModel, load_graph_model
from vidsg_vision.scoring.network.network import NetworkShape, RelationNetwork
from vidsg_vision.scoring.prior import Counts, directed_predicates
from vidsg_vision.scoring.triplets import Orientation

LEAST_VALIDATION_VIDEOS = 2
MOST_REPORTED_WORDS = 100


def train_graph_model(
    videos: Sequence[TrainingVideo],
    vocabulary: Vocabulary | None,
    options: GraphTrainingOptions,
    folder: ModelFolder,
    base: ModelFolder | None,
    progress: Progress,
    on_epoch: Callable[[EpochFigures], None],
) -> GraphTrainingReport:
    earlier = load_graph_model(base, None) if base else None
    earlier_vocabulary = earlier.vocabulary if earlier else builtin_vocabulary("general")
    earlier_counts = earlier.reader.prior.counts if earlier else Counts()
    earlier_counts = earlier_counts.model_copy(
        update={"taught": teach_objects(videos, earlier_counts.taught, progress)}
    )
    orient = Orientation(vocabulary or earlier_vocabulary)
    everything: list[LabelCounts] = []
    # By content, so that the same videos give the same model in whatever order they came.
    for video in sorted(videos, key=lambda video: video.record.prefix):
        progress("counting labels", len(everything), len(videos))
        everything.append(count_labels(video, orient))
    unmapped = _commonest(word for video in videos for sentence in video.sentences for word in sentence.unmapped)
    unfound = _commonest(name for counted in everything for name in sorted(counted.unfound))
    counted_videos = [counted for counted in everything if counted.pairs]
    if not any(each.triplets or each.video.drawn or each.video.denied or each.video.absent for each in everything):
        raise InvalidInput(_why_no_label(unmapped))

    known = vocabulary or earlier_vocabulary
    vocabulary = vocabulary_for(everything, vocabulary, earlier_vocabulary)
    training, validation = _split(counted_videos, options)
    counts, mention_rates = estimate_prior([counted_videos[index] for index in training], vocabulary, earlier_counts)
    model = _new_model(vocabulary, counts, videos[0], options, earlier.network if earlier else None)
    assert model.network is not None
    with tempfile.TemporaryFile() as scratch:  # It has no name, so even a kill leaves nothing behind.
        store = ClipStore([counted.video for counted in counted_videos], model, scratch)
        loss = CaptionLoss(model.reader.prior, mention_rates, options)
        learner = RelationLearner(model.network, store, loss, options)
        fitter = Fitter(learner, learner.schedule, progress)
        training_clips, validation_clips = (
            [(index, clip) for index in part for clip in sorted(counted_videos[index].clips)]
            for part in (training, validation)
        )
        inputs = [options, vocabulary, counts, base and base.prefix, *(each.fingerprint for each in counted_videos)]
        fitter.fit(training_clips, validation_clips, Checkpoint(folder, fingerprint_of(inputs)), on_epoch)
    assessment, model.actions = None, None
    if options.actions:
        added_labels = {*vocabulary.objects, *vocabulary.family_of} - {*known.objects, *known.family_of}
        lessons = earlier.actions.lessons if earlier and earlier.actions else []
        lessons, assessment = teach(videos, model, lessons, added_labels, options.seed, progress)
        model.actions = ActionModel(vocabulary, lessons)
    # The held-out videos have done their job, and are counted too.
    model.save(folder, estimate_prior(counted_videos, vocabulary, earlier_counts)[0])
    folder.delete(CHECKPOINT_FILE)
    return GraphTrainingReport(
        training_videos=len(everything) - len(validation),
        validation_videos=len(validation),
        labelled_frames=sum(counted.labelled_frames for counted in everything),
        labels_per_predicate=dict(sum((counted.labels for counted in everything), Counter()).most_common()),
        unmapped_words=unmapped,
        unfound_objects=unfound,
        epochs=fitter.epochs,
        best_epoch=fitter.best_epoch,
        assessment=assessment,
    )


def _commonest(words: Iterable[str]) -> dict[str, int]:
    return dict(Counter(words).most_common(MOST_REPORTED_WORDS))


def _why_no_label(unmapped: dict[str, int]) -> str:
    cause = "none says that someone does something, as 'A person holds a cup' or 'She sits down' does"
    if unmapped:
        cause = f"the vocabulary lacks {', '.join(map(repr, list(unmapped)[:8]))}"
    return f"The captions gave no label to learn from: {cause}."


def _split(counted_videos: Sequence[LabelCounts], options: GraphTrainingOptions) -> tuple[list[int], list[int]]:
    """By video: two entries with the same content stay on one side. A handful of videos are all trained on."""
    contents = list(dict.fromkeys(counted.video.record.prefix for counted in counted_videos))
    count = round(len(contents) * options.validation_share)
    drawn = np.random.default_rng(options.seed).permutation(contents)
    held_out = set(drawn[:count]) if count >= LEAST_VALIDATION_VIDEOS else set()
    is_held_out = np.array([counted.video.record.prefix in held_out for counted in counted_videos], bool)
    return np.flatnonzero(~is_held_out).tolist(), np.flatnonzero(is_held_out).tolist()


def _new_model(
    vocabulary: Vocabulary,
    counts: Counts,
    sample: TrainingVideo,
    options: GraphTrainingOptions,
    earlier: RelationNetwork | None,
) -> GraphModel:
    """Going on from an earlier network keeps its shape and weights, and adds rows for new predicates."""
    keys = [directed.key for directed in directed_predicates(vocabulary)]
    if earlier:
        shape = earlier.shape.model_copy(
            update={"predicate_keys": list(dict.fromkeys(earlier.shape.predicate_keys + keys))}
        )
    else:
        size = sample.record.frames(0, 1)[0].regions.encoder_embeddings.shape[1]
        shape = NetworkShape(**options.model_dump(), pair_embedding_size=size, predicate_keys=keys)
    model = GraphModel(vocabulary, counts, shape)
    assert model.network is not None
    model.network.initialise(options.seed)
    if earlier:
        fresh = model.network.state_dict()
        for name, weights in earlier.state_dict().items():
            fresh[name][: len(weights)] = weights
    return model
