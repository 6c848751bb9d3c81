"""Read each file of a study for one data set alone."""

from typing import Any

from recreport.errors import UserError, nearest
from recreport.inputs import schemas
from recreport.inputs.dataset_names import (
    datasets_in,
)
from recreport.inputs.roles import Schema
from recreport.inputs.score_table import SCORES
from recreport.study import Source, Study

FILE_SCHEMAS = {
    "truth": schemas.INTERACTIONS,
    "train": schemas.INTERACTIONS,
    "users": schemas.USERS,
    "items": schemas.ITEMS,
    "requests": schemas.REQUESTS,
    "scores": SCORES,
}


def narrowed(study: Study) -> Study:
    """Return a data set's study in which each file with a `dataset` column gives only that one's rows.

    A system whose file has no such rows is missing from the data set.
    """
    if not (name := study.dataset):
        return study
    changes: dict[str, Any] = {
        key: _required(source, schema, name)
        for key, schema in FILE_SCHEMAS.items()
        if (source := getattr(study, key))
    }
    if study.data and (source := study.data.source) and not (source.path and source.path.is_dir()):
        is_movielens = source.path is not None and source.path.suffix == ".zip"
        rows = source if is_movielens else _required(source, schemas.INTERACTIONS, name)
        changes["data"] = study.data.model_copy(update={"source": rows})
    if isinstance(study.systems, Source):
        changes["systems"] = _required(study.systems, schemas.RUN, name)
    elif study.systems:
        systems = {
            system: _rows_of(given, schemas.RUN, name) if isinstance(given, Source) else given
            for system, given in study.systems.items()
        }
        changes["systems"] = {system: given for system, given in systems.items() if given is not None}
        if not changes["systems"]:
            raise UserError("no system has lists for it. Check the names in their `dataset` columns.")
    return study.model_copy(update=changes)


def _rows_of(source: Source, schema: Schema, name: str) -> Source | None:
    if source.path is not None and not any(file.exists() for file in source.files):
        return source  # `recreport split` runs before the lists are made.
    column, names = datasets_in(source, schema)
    if column and name.casefold() not in map(str.casefold, names):
        return None
    if not column:
        return source
    # Only scores have a role for it.
    columns = {role: one for role, one in source.columns.items() if role != "dataset" or schema is SCORES}
    return source.model_copy(update={"where": source.where | {column: [name]}, "columns": columns})


def _required(source: Source, schema: Schema, name: str) -> Source:
    if (rows := _rows_of(source, schema, name)) is None:
        raise UserError(f"{source.label} has no row for it. {nearest(name, datasets_in(source, schema)[1])}")
    return rows
