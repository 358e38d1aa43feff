import tempfile
from typing import Annotated, BinaryIO, cast

from fastapi import APIRouter, Depends, File, Response

from vidsg_core.errors import DiskFull, InvalidInput
from vidsg_core.models import ModelFolder
from vidsg_core.schemas.api.common import Name, Page
from vidsg_core.schemas.api.models import Model
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_gateway.caller import CallerDep, PagingDep
from vidsg_gateway.forms import ModelForm, name_of, refuse_repeats
from vidsg_gateway.model_files import ModelIndex, read_model_file, write_model_file
from vidsg_gateway.results import BINARY, file_response
from vidsg_platform.db.models import add_model, describe_model, find_model, model_prefix, project_models, retire_model
from vidsg_platform.db.tables import ModelRow, new_id
from vidsg_platform.jobs.failures import explained
from vidsg_platform.reserve import release_reserve

router = APIRouter(tags=["models"])


def _trained_model(name: Name, caller: CallerDep) -> ModelRow:
    with caller.database.session() as session:
        model = find_model(session, caller.project, name)
    if model is None:
        raise InvalidInput(f"The model {name!r} is built in, so it has no files to export or delete.")
    return model


TrainedModelDep = Annotated[ModelRow, Depends(_trained_model)]


@router.get("/models")
def list_models(caller: CallerDep, paging: PagingDep) -> Page[Model]:
    """By name. The first page begins with the built-in model."""
    with caller.database.session() as session:
        models = project_models(caller.project)
        page = paging.read(session, models, ModelRow.name, lambda rows: [describe_model(row) for row, _ in rows])
    if paging.cursor is None:
        page.items.insert(0, describe_model(None))
    return page


@router.get("/models/{name}")
def get_model(name: Name, caller: CallerDep) -> Model:
    with caller.database.session() as session:
        return describe_model(find_model(session, caller.project, name))


@router.delete("/models/{name}", status_code=204)
def delete_model(model: TrainedModelDep, caller: CallerDep) -> None:
    """Delete it, with its stored predictions. A job that uses it, and runs or can be retried, goes on with it."""

    def retire() -> list[str]:
        with explained(), caller.database.session() as session:
            return retire_model(session, caller.project, model.name)

    try:
        obsolete = retire()
    except DiskFull:
        release_reserve(caller.settings.home.expanduser())
        obsolete = retire()
    for prefix in obsolete:
        caller.storage.delete(prefix)


@router.get("/models/{name}/export", response_class=Response, responses={200: {"content": {"application/zip": BINARY}}})
def export_model(model: TrainedModelDep, caller: CallerDep) -> Response:
    output = cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115 (the response closes it)
    index = ModelIndex.model_validate(model, from_attributes=True)
    write_model_file(index, ModelFolder(caller.storage, model_prefix(model.id)), output)
    return file_response(output, "application/zip", save_as=f"{model.name}.vidsg")


@router.post("/models", dependencies=[refuse_repeats(ModelForm)], status_code=201)
def import_model(form: Annotated[ModelForm, File()], caller: CallerDep) -> Model:
    index, files = read_model_file(caller.settings, form.file.file, name_of(form.file))
    model = ModelRow(id=new_id(), project=caller.project, name=form.name or index.name, task=index.task)
    model.card = index.card.model_dump(mode="json")
    try:
        for name, content in files.items():
            ModelFolder(caller.storage, model_prefix(model.id)).write(name, content)
        with caller.database.session() as session:
            obsolete = add_model(session, model, replace=form.replace)
            imported = describe_model(model)
    except Exception:
        caller.storage.delete(model_prefix(model.id))
        raise
    for prefix in obsolete:
        caller.storage.delete(prefix)
    return imported


@router.get("/vocabularies/{name}", response_model_exclude_none=True)
def get_vocabulary(name: str) -> Vocabulary:
    """A built-in vocabulary, `general` or `action-genome`, as a start for your own."""
    return builtin_vocabulary(name)
