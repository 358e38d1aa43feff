"""Trained models, by name."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from vidsg_core.errors import Conflict, InvalidInput, NotFound
from vidsg_core.schemas.api.models import Model
from vidsg_core.schemas.api.work import Task
from vidsg_core.schemas.training import DEFAULT_MODEL
from vidsg_platform.db.tables import ModelRow


def model_prefix(model_id: str) -> str:
    return f"models/{model_id}"


def find_model(session: Session, project: str, name: str | None, task: Task | None = None) -> ModelRow | None:
    """None for the built-in model, which does either task."""
    if name in (None, DEFAULT_MODEL):
        return None
    model = session.scalar(select(ModelRow).filter_by(project=project, name=name))
    if model is None:
        others = session.scalars(select(ModelRow.name).filter_by(project=project).order_by("name").limit(20))
        raise NotFound(f"There is no model named {name!r}. There are: {', '.join([DEFAULT_MODEL, *others])}.")
    if task not in (None, model.task):
        raise InvalidInput(f"The model {name!r} was trained for the task {model.task!r}, not {task!r}.")
    return model


def check_name_is_free(session: Session, project: str, name: str, *, replace: bool) -> None:
    if name == DEFAULT_MODEL:
        raise Conflict(f"{name!r} is the built-in model's name. Choose another.")
    if not replace and session.scalar(select(ModelRow.id).filter_by(project=project, name=name)):
        raise Conflict(f"A model named {name!r} exists. Choose another name, or ask to replace it (--replace).")


def add_model(session: Session, model: ModelRow, *, replace: bool) -> list[str]:
    """Returns the prefixes of the files to delete once this has committed."""
    check_name_is_free(session, model.project, model.name, replace=replace)
    namesake = delete(ModelRow).filter_by(project=model.project, name=model.name).returning(ModelRow.id)
    replaced = session.scalars(namesake).all() if replace else []
    session.add(model)
    session.flush()
    return [model_prefix(model_id) for model_id in replaced]


def describe_model(model: ModelRow | None) -> Model:
    if model is None:
        return Model(name=DEFAULT_MODEL, task="graph", created_at=None, card=None)
    return Model.model_validate(model, from_attributes=True)
