"""The routes that start jobs."""

from typing import Annotated, Any

from fastapi import APIRouter, File, Response

from vidsg_core.schemas.api.jobs import Job
from vidsg_core.schemas.api.work import LabelRequest, ParseRequest, ParseResult, TrainingRequest
from vidsg_core.schemas.evaluation import Evaluation
from vidsg_core.schemas.graphs import SceneGraph
from vidsg_core.schemas.locate import LocateResult
from vidsg_gateway import plans
from vidsg_gateway.forms import BatchForm, EvaluationForm, LocateForm, PredictForm, refuse_repeats
from vidsg_gateway.results import EXPORT_CONTENT
from vidsg_gateway.submission import SubmissionDep

router = APIRouter(tags=["work"])

_OR_JOB: dict[int | str, dict[str, Any]] = {
    202: {"model": Job, "description": "It takes longer than the wait. `Location` is the job's address."}
}


@router.post(
    "/predict",
    dependencies=[refuse_repeats(PredictForm)],
    response_model=SceneGraph,
    responses=_OR_JOB | {200: {"content": EXPORT_CONTENT}},
)
async def predict(form: Annotated[PredictForm, File()], submission: SubmissionDep) -> Response:
    """The scene graph of a video or a picture. For a data set, JSON Lines of graphs and errors."""
    return await submission.answer(form, plans.plan_prediction)


@router.post("/locate", dependencies=[refuse_repeats(LocateForm)], response_model=LocateResult, responses=_OR_JOB)
async def locate(form: Annotated[LocateForm, File()], submission: SubmissionDep) -> Response:
    """When a sentence happens in a video."""
    return await submission.answer(form, plans.plan_location)


@router.post("/parse", response_model=ParseResult, responses=_OR_JOB)
async def parse(request: ParseRequest, submission: SubmissionDep) -> Response:
    """Captions as ordered sentences and triplets."""
    return await submission.answer(request, plans.plan_parsing)


@router.post(
    "/evaluations", dependencies=[refuse_repeats(EvaluationForm)], response_model=Evaluation, responses=_OR_JOB
)
async def evaluate(form: Annotated[EvaluationForm, File()], submission: SubmissionDep) -> Response:
    """Score predicted graphs, or located sentences, against the truth."""
    return await submission.answer(form, plans.plan_evaluation)


@router.post("/batches", dependencies=[refuse_repeats(BatchForm)], response_model=Job, status_code=202)
async def start_batch(form: Annotated[BatchForm, File()], submission: SubmissionDep) -> Response:
    """Add many videos to a data set, and predict each. Sent again, it does only what is missing."""
    return await submission.start(form, plans.plan_batch)


@router.post("/labelings", response_model=Job, status_code=202)
async def start_labelling(request: LabelRequest, submission: SubmissionDep) -> Response:
    """Make the pseudo-labels that training would use. The result is JSON Lines, a video a line."""
    return await submission.start(request, plans.plan_labelling)


@router.post("/trainings", response_model=Job, status_code=202)
async def start_training(request: TrainingRequest, submission: SubmissionDep) -> Response:
    """Train a model from captions, and from true boxes where a video has them. The result is the model."""
    return await submission.start(request, plans.plan_training)
