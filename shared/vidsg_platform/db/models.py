"""Trained models, by name."""

from sqlalchemy import Select, delete, select, update
from sqlalchemy.orm import Session

from vidsg_core.errors import Conflict, InvalidInput, NotFound
from vidsg_core.schemas.api.models import Model
from vidsg_core.schemas.api.work import Task
from vidsg_core.schemas.training import DEFAULT_MODEL
from vidsg_platform.db.graphs import supersede_graphs
from vidsg_platform.db.holds import MAY_GO_ON
from vidsg_platform.db.tables import GraphRow, JobModelRow, JobRow, ModelRow, Now


def model_prefix(model_id: str) -> str:
    return f"models/{model_id}"


def project_models(project: str) -> Select[ModelRow]:
    return select(ModelRow).filter_by(project=project, retired_at=None)


def find_model(session: Session, project: str, name: str | None, task: Task | None = None) -> ModelRow | None:
    """None for the built-in model, which does either task."""
    if name in (None, DEFAULT_MODEL):
        return None
    model = session.scalar(project_models(project).filter_by(name=name))
    if model is None:
        others = session.scalars(project_models(project).with_only_columns(ModelRow.name).order_by("name").limit(20))
        raise NotFound(f"There is no model named {name!r}. There are: {', '.join([DEFAULT_MODEL, *others])}.")
    if task not in (None, model.task):
        raise InvalidInput(f"The model {name!r} was trained for the task {model.task!r}, not {task!r}.")
    return model


def check_name_is_free(session: Session, project: str, name: str, *, replace: bool) -> None:
    if name == DEFAULT_MODEL:
        raise Conflict(f"{name!r} is the built-in model's name. Choose another.")
    if not replace and session.scalar(project_models(project).filter_by(name=name)):
        raise Conflict(f"A model named {name!r} exists. Choose another name, or ask to replace it.")


def add_model(session: Session, model: ModelRow, *, replace: bool) -> list[str]:
    """Returns the prefixes of the files to delete once this has committed."""
    check_name_is_free(session, model.project, model.name, replace=replace)
    obsolete = retire_model(session, model.project, model.name) if replace else []
    session.add(model)
    session.flush()
    return obsolete


def retire_model(session: Session, project: str, name: str) -> list[str]:
    """Free its name. Its files and results stay only if a job that uses it runs or can be retried.

    Returns the prefixes of the files to delete once this has committed. The row goes when they are known to be gone.
    """
    retire = update(ModelRow).filter_by(project=project, name=name, retired_at=None).values(retired_at=Now())
    model_id = session.connection().scalar(retire.returning(ModelRow.id))
    if model_id is None:
        return []
    if session.scalar(select(JobRow.id).join(JobModelRow).filter_by(model_id=model_id).where(MAY_GO_ON).limit(1)):
        supersede_graphs(session, GraphRow.model_id == model_id)
        return []
    session.connection().execute(delete(GraphRow).filter_by(model_id=model_id))
    session.connection().execute(delete(JobModelRow).filter_by(model_id=model_id))
    return [model_prefix(model_id)]


def model_of_job(session: Session, job_id: str, name: str | None) -> ModelRow | None:
    """The trained model that had this name when the job was submitted."""
    if name in (None, DEFAULT_MODEL):
        return None
    return session.scalar(select(ModelRow).filter_by(name=name).join(JobModelRow).filter_by(job_id=job_id))


def describe_model(model: ModelRow | None) -> Model:
    if model is None:
        return Model(name=DEFAULT_MODEL, task="graph", created_at=None, card=None)
    return Model.model_validate(model, from_attributes=True)
