"""Find a study's data sets in its files."""

import re
from functools import partial
from typing import Any

import numpy as np

from recreport.data import Scores
from recreport.errors import UserError
from recreport.evidence.directions import direction_of_score
from recreport.evidence.imported import metric_named
from recreport.evidence.narrowing import FILE_SCHEMAS, narrowed
from recreport.evidence.picked_seeds import ask_about_seeds_across
from recreport.evidence.single_scores import are_single_scores
from recreport.inputs import schemas
from recreport.inputs.asking import ask
from recreport.inputs.dataset_names import (
    ask_about_other_names,
    column_holding,
    datasets_in,
    refuse_lists_under_other_names,
)
from recreport.inputs.datasets import (
    joined_means,
    open_results,
    read_means,
    read_means_by_column,
    read_means_by_name,
    read_means_on,
)
from recreport.inputs.leading import mean_among
from recreport.inputs.matching import refuse_paths
from recreport.inputs.roles import fold, listed
from recreport.inputs.row_labels import column_of_systems
from recreport.inputs.series import WIDE_MEASURE
from recreport.inputs.sideways import refuse_false_measures, refuse_users_as_columns, refuse_users_in_paths
from recreport.inputs.words import SPREAD, TALLY
from recreport.study import Source, Study
from recreport.study.loading import with_datasets

_NO_DATASET = re.compile(rf"mean|{SPREAD}|{TALLY}|low|high|n|(fold|seed|run|rep)?\d+")
"""Names of columns that describe or repeat one result, without case, spaces or punctuation."""


def find_datasets(study: Study) -> tuple[Study, Scores | None]:
    """Return the study with the data sets that its truth or scores hold, and any table of published means.

    A study of one data set comes back with its files narrowed to that.
    """
    study, means = _found(_with_system_column(study))
    if means:
        named = {*study.metrics, *study.higher_is_better, *study.lower_is_better}
        # Of `describe`'s columns, the study's one metric takes the mean, and the others are not published.
        if len(study.metrics) == 1 and _is_known(study.metrics[0]) and (mean := mean_among(means.measures)):
            named.add(mean)
        label = study.scores.label if study.scores else "The table of means"
        refuse_false_measures(label, means.measures, lambda name: name in named or _is_known(name))
    return study, means


def _found(study: Study) -> tuple[Study, Scores | None]:
    if study.dataset:
        if study.scores:
            ask_about_other_names(study.scores, [study.dataset])
        study = narrowed(study)
        return study, _means_of_one(study)
    if study.datasets:
        study = _with_dataset_column(study)
        if shared := _shared_scores(study):
            ask_about_other_names(shared, study.datasets)
        _check_names_in_lists(study)
        means = _means_of_each(study)
        if means and study._has_unlisted_datasets:
            refuse_users_in_paths(list(study.datasets))
            means = _of_no_people(next(iter(study.datasets.values())), "The path of the scores", means)
        return study, means
    key = "scores" if study.scores else "truth"
    if (source := getattr(study, key)) is None:
        return study, None
    column, names = datasets_in(source, FILE_SCHEMAS[key])
    if study.scores and not column:
        means = None if "paired" in study.model_fields_set else read_means_by_name(source)
        means = means or read_means_by_column(source, partial(_are_datasets, study), _is_known)
        return study, _of_no_people(study, source.label, means) if means else _means_of_one(study)
    grouped_by = {fold(name) for grouping in (*study.user_groups, *study.request_groups) for name in grouping}
    if not names or fold(column) in grouped_by:
        return study, None
    refuse_paths(names, f"The data sets of {source.label}")
    if study.scores and (means := read_means(source)):
        refuse_users_as_columns(source.label, names, _is_known, column)
        return study, _of_no_people(study, source.label, means)
    return _found(with_datasets(study, names)) if len(names) > 1 else (study, None)


def _of_no_people(study: Study, label: str, means: Scores) -> Scores:
    """Return the means on data sets that the study does not list, unless they are single people's scores."""
    assert means.user_ids is not None
    for measure in means.measures if len(means.user_ids) > 1 else ():
        metric = measure
        if fold(measure) in ("value", "mean", "result", WIDE_MEASURE):
            metric = study.metrics[0] if "metrics" in study.model_fields_set else ""
        if metric and not _scores_lists(study, metric):
            continue
        # One run of each system, since the others would repeat its evidence.
        runs = {
            system: own.values[system, measure]
            for own in reversed(means.scenarios.values())
            for system in means.systems
            if (system, measure) in own.values and not np.isnan(own.values[system, measure]).all()
        }
        if runs and are_single_scores(np.array(list(runs.values())), metric):
            raise UserError(
                f"{label} has values for {listed(means.user_ids.to_pylist(), 3)} that single lists "
                "get and means do not, so these seem to be users. Give each a row, under the heading `user`. "
                "If they are data sets, list them under `datasets`."
            )
    return means


def _check_names_in_lists(study: Study) -> None:
    """Only a file that serves every data set tells them apart by name."""
    first, *rest = (own.systems for own in study.datasets.values())

    def is_shared(source: object, others: list[Any]) -> bool:
        return (
            isinstance(source, Source)
            and (source.path is None or all(file.exists() for file in source.files))
            and all(isinstance(other, Source) and is_same_source(other, source) for other in others)
        )

    if isinstance(first, Source) and is_shared(first, rest):
        refuse_lists_under_other_names(first, schemas.RUN, study.datasets)
    elif isinstance(first, dict):
        shared = {
            name: source
            for name, source in first.items()
            if isinstance(source, Source)
            and is_shared(source, [own.get(name) if isinstance(own, dict) else None for own in rest])
        }
        refuse_lists_under_other_names(shared, schemas.RUN, study.datasets)


def _with_system_column(study: Study) -> Study:
    """A paper's table may head its methods with any word, in any language."""
    source = _shared_scores(study) if study.datasets else study.scores
    if source is None or "paired" in study.model_fields_set:
        return study
    systems = [name for name in (study.proposed, study.baseline) if name]
    groups = {fold(name) for grouping in study.user_groups for name in grouping}
    column = column_of_systems(source, systems, study.datasets or (), groups)
    return _with_role(study, source, "system", column) if column else study


def _with_role(study: Study, source: Source, role: str, column: str) -> Study:
    update = {"scores": source.model_copy(update={"columns": source.columns | {role: column}})}
    if not study.datasets:
        return study.model_copy(update=update)
    datasets = {name: own.model_copy(update=update) for name, own in study.datasets.items()}
    return study.model_copy(update={"datasets": datasets})


def _with_dataset_column(study: Study) -> Study:
    """In one file of scores for all data sets, the column that holds their names tells them apart."""
    source = _shared_scores(study)
    if not (
        source and len(study.datasets) > 1 and (column := column_holding(source, "dataset", study.datasets))
    ):
        return study
    return _with_role(study, source, "dataset", column)


def _shared_scores(study: Study) -> Source | None:
    first, *rest = (own.scores for own in study.datasets.values())
    return first if first and all(is_same_source(other, first) for other in rest) else None


def _means_of_one(study: Study) -> Scores | None:
    """Return the means in the scores of one data set. A study that sets `paired` takes its rows for users."""
    if (source := study.scores) is None or "paired" in study.model_fields_set:
        return None
    # A path such as `{system}/{seed}.json` names no data set.
    name = study.dataset or (source.path.stem if source.path and not source.matches else "the data")
    if study.proposed and (column := column_holding(source, "system", [study.proposed])):
        source = source.model_copy(update={"columns": source.columns | {"system": column}})
    return read_means(source) or read_means_on(name, source, partial(_scores_lists, study))


def _means_of_each(study: Study) -> Scores | None:
    """Return the means of the data sets that a study lists, unless each has lists or users' scores."""
    if wide := _means_by_listed_column(study):
        return wide
    shared = _shared_scores(study) if len(study.datasets) > 1 else None
    if shared and (named := read_means_by_name(shared, study.datasets)):
        return named
    parts, sources = {}, dict[str, Source]()
    for name, own in study.datasets.items():
        if own.scores and "user" not in open_results(own.scores)[1]:
            try:
                one = narrowed(own)
                _refuse_same_rows(rows := one.scores or own.scores, sources)
                sources[name] = rows
                if means := _means_of_one(one):
                    parts[name] = means
            except UserError as error:
                raise UserError(f"Data set {name}: {error}") from None
    if parts and (others := [name for name in study.datasets if name not in parts]):
        raise UserError(
            f"The scores of {listed(parts)} are means, and cannot be combined with the users of "
            f"{listed(others)}. Give means for all data sets, or for none."
        )
    if not parts:
        return None
    joined = joined_means(list(parts.values()), list(parts))
    ask_about_seeds_across(joined, list(sources.values()))
    return joined


def _refuse_same_rows(source: Source, earlier: dict[str, Source]) -> None:
    """One result would count once for each data set."""
    for name in (name for name, other in earlier.items() if is_same_source(source, other)):
        raise UserError(
            f"nothing in {source.label} tells its rows from those of {name}. Give the table a `dataset` "
            "column, or put `{dataset}` in the path. If its headings name data sets, list them all."
        )


def _means_by_listed_column(study: Study) -> Scores | None:
    """Return the means in one table that has a column for each of the data sets that a study lists."""
    if (source := _shared_scores(study)) is None:
        return None
    first, names = next(iter(study.datasets.values())), set(study.datasets)
    means = read_means_by_column(
        source,
        lambda columns, names_measure: names <= set(columns) and _are_datasets(first, columns, names_measure),
        _is_known,
        names,
    )
    if means is None or means.user_ids is None:
        return None
    found = means.user_ids.to_pylist()
    if names < set(found):
        raise UserError(
            f"{source.label} also has means on {listed(one for one in found if one not in names)}. "
            "Add each to `datasets`, or remove its column."
        )
    return means if names == set(found) else None


def is_same_source(source: Source | None, other: Source) -> bool:
    return source is not None and source.frame is other.frame and source == other


def _scores_lists(study: Study, name: str) -> bool:
    """Whether this is a ranking metric, or has a cutoff as one of unknown range would."""
    return "@" in name or metric_named(study, name) is not None


def _are_datasets(study: Study, columns: list[str], names_measure: bool) -> bool:
    """Return whether the columns of a table of means are data sets, and ask if they could be measures."""
    if any(_NO_DATASET.fullmatch(fold(name)) or _is_known(name) for name in columns):
        return False
    if names_measure:
        return True
    if "metrics" in study.model_fields_set:
        return len(study.metrics) == 1 and _is_known(study.metrics[0])
    raise ask(
        f"The scores have one row for each system, and {listed(columns)} could be data sets or measures.",
        {
            "Data sets, with the name of the metric that the table holds": {"metrics": ["ndcg@10"]},
            "Measures on one data set": {"metrics": columns},
        },
    )


def _is_known(measure: str) -> bool:
    return "@" in measure or direction_of_score(measure) is not None
