"""The routes that start jobs, and the secret that their callbacks are signed with."""

from typing import Annotated

from fastapi import APIRouter, File, Response

from vidsg_core.schemas.api.jobs import CallbackSecret, Job
from vidsg_core.schemas.api.work import LabelRequest, ParseRequest, ParseResult, TrainingRequest
from vidsg_core.schemas.evaluation import Evaluation
from vidsg_core.schemas.graphs import SceneGraph
from vidsg_core.schemas.locate import LocateResult
from vidsg_gateway import plans, training_plans
from vidsg_gateway.caller import CallerDep
from vidsg_gateway.forms import BatchForm, EvaluationForm, LocateForm, PredictForm, refuse_repeats
from vidsg_gateway.results import EXPORT_CONTENT, OR_JOB
from vidsg_gateway.submission import SubmissionDep
from vidsg_platform.jobs.callbacks import signing_secret

router = APIRouter(tags=["work"])


@router.post(
    "/predict",
    dependencies=[refuse_repeats(PredictForm)],
    response_model=SceneGraph,
    responses=OR_JOB | {200: {"content": EXPORT_CONTENT}},
)
async def predict(form: Annotated[PredictForm, File()], submission: SubmissionDep) -> Response:
    """The scene graph of a video or a picture. For a data set, JSON Lines of graphs and errors."""
    return await submission.answer(form, plans.plan_prediction)


@router.post("/locate", dependencies=[refuse_repeats(LocateForm)], response_model=LocateResult, responses=OR_JOB)
async def locate(form: Annotated[LocateForm, File()], submission: SubmissionDep) -> Response:
    """When a sentence happens in a video."""
    return await submission.answer(form, plans.plan_location)


@router.post("/parse", response_model=ParseResult, responses=OR_JOB)
async def parse(request: ParseRequest, submission: SubmissionDep) -> Response:
    """Captions as ordered sentences and triplets."""
    return await submission.answer(request, plans.plan_parsing)


@router.post("/evaluations", dependencies=[refuse_repeats(EvaluationForm)], response_model=Evaluation, responses=OR_JOB)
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
    return await submission.start(request, training_plans.plan_labelling)


@router.post("/trainings", response_model=Job, status_code=202)
async def start_training(request: TrainingRequest, submission: SubmissionDep) -> Response:
    """Train a model from captions, and from true boxes where a video has them. The result is the model."""
    return await submission.start(request, training_plans.plan_training)


@router.get("/callbacks/secret")
def get_callback_secret(caller: CallerDep, response: Response) -> CallbackSecret:
    response.headers["Cache-Control"] = "no-store"
    with caller.database.session() as session:
        return CallbackSecret(secret=signing_secret(session, caller.project))


@router.post("/callbacks/secret")
def renew_callback_secret(caller: CallerDep) -> CallbackSecret:
    """Replace it. Whatever is sent from now on, retries included, is signed with the new one."""
    with caller.database.session() as session:
        return CallbackSecret(secret=signing_secret(session, caller.project, renew=True))
