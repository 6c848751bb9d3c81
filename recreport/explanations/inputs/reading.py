"""Read each system's explanations, and the reviews that they are scored against."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.inputs.aligning import (
    PairRows,
    agreed_column,
    align_by_pair,
    align_by_row,
    merge_parts,
    pair_names,
    refuse_retries,
    take_known,
    without_copies,
)
from recreport.explanations.inputs.files import (
    EXPLANATIONS,
    REVIEWS,
    open_explanations,
    read_vocabulary,
)
from recreport.explanations.inputs.judged import (
    refuse_altered_scores,
    refuse_distant_sittings,
    refuse_pleading_texts,
    refuse_slipped_scores,
)
from recreport.explanations.inputs.markers import without_markers
from recreport.explanations.inputs.names import read_names
from recreport.explanations.inputs.pooling import refuse_pooled_criteria
from recreport.explanations.inputs.provenance import (
    refuse_default_scores,
    refuse_different_judges,
    refuse_picked_texts,
    refuse_repeated_rows,
    refuse_unnamed_reference,
    refuse_unparsed_scores,
    with_models,
)
from recreport.explanations.inputs.scores import (
    RATING,
    SCORE_PREFIX,
    read_facts,
    refuse_mixed_scales,
    states_scale,
    unused_scores,
    with_scores,
)
from recreport.explanations.inputs.system_rows import (
    PARTS,
    holds_numbers,
    pair_rows,
    systems_in,
)
from recreport.explanations.inputs.users import refuse_unnamed_users
from recreport.explanations.settings import Explainer, ExplanationOptions
from recreport.inputs.ids import UNKNOWN, positions
from recreport.inputs.matching import match
from recreport.inputs.roles import Schema
from recreport.study import Source
from recreport.support import limits

_TRUTHS = ("reference", "true-features", "requested-feature")


def read_explanations(
    explainers: Mapping[str, Explainer], options: ExplanationOptions
) -> ExplainedPairs | None:
    """Return every system's explanations, lined up by pair, or None where no system has a file."""
    sheets, files, readings, unused = {}, {}, [], []
    needs_rating = "sentiment" in options.models
    schema = with_scores(EXPLANATIONS, options.supplied, needs_rating)
    for name, explainer in explainers.items():
        found = systems_in(explainer.table, name, schema, options.baseline) if explainer.table else ()
        for system, sheet, file in found:
            merged = merge_parts(sheet)
            sheets[system], files[system] = without_copies(merged), file
            refuse_retries(sheets[system])
            readings.append(f"{system}'s explanations from {file.describe()}")
            if copies := len(merged) - len(sheets[system]):
                readings.append(f"{copies:,} of {system}'s rows copy an earlier one, and are left out")
            unused += unused_scores(file)
            if options.supplied:
                refuse_unparsed_scores(file)
                refuse_default_scores(file)
                refuse_pooled_criteria(file)
                refuse_slipped_scores(file)
    if options.supplied:
        refuse_different_judges(files)
        refuse_picked_texts(files)
        refuse_altered_scores(files)
    elif not (options.reviews or any("reference" in file.table for file in files.values())):
        for file in files.values():
            refuse_unnamed_reference(file)
    if options.judges:
        refuse_distant_sittings(files)
        for system, file in files.items():
            refuse_pleading_texts(file, system)
    if not sheets:
        return None
    limits.refuse_over(len(sheets), limits.SYSTEMS, "systems with explanations")
    everyone = list(sheets.values())
    tables, stated = [sheet.table for sheet in everyone], []
    for name in map(str.lower, options.supplied):
        refuse_mixed_scales(tables, SCORE_PREFIX + name)
        stated += [name] * states_scale(tables, SCORE_PREFIX + name)
    rows = align_by_pair(everyone) if all(sheet.has_ids for sheet in everyone) else align_by_row(everyone)
    refuse_unnamed_users(list(zip(everyone, files.values(), strict=True)))
    aligned = list(zip(everyone, rows, strict=True))
    shared = {role: agreed_column(aligned, role) for role in ("user", "item")}
    vocabulary = facts = rating = None
    if options.facts:
        facts, reading = read_facts(options.facts, shared["item"])
        readings.append(f"facts from {reading}")
    if options.vocabulary:
        vocabulary, reading = read_vocabulary(options.vocabulary)
        readings.append(f"vocabulary from {reading}")
    if options.reviews:
        schema = with_scores(REVIEWS, [], needs_rating)
        reviews, review_rows, reading = _reviews(options.reviews, schema, shared["user"], shared["item"])
        rating = _numbers(reviews, review_rows).get(RATING.name)
        readings.append(f"reviews from {reading}")
        aligned.append((reviews, review_rows))
        if vocabulary is None and "true-features" in reviews.columns:
            vocabulary = reviews.columns["true-features"].flatten().unique()
    tokenized = all(sheet.tokenized for sheet in everyone if "text" in sheet.columns)
    reference, true_features, requested = (agreed_column(aligned, role) for role in _TRUTHS)
    pairs = ExplainedPairs(
        {
            name: _explanations(sheet, row, rating)
            for (name, sheet), row in zip(sheets.items(), rows, strict=True)
        },
        shared["user"],
        shared["item"],
        reference,
        true_features,
        requested,
        vocabulary,
        options.tokenizer
        or ("whitespace" if tokenized and any(s.tokenized for s in everyone) else "unicode"),
        readings,
        facts,
        list(dict.fromkeys(unused)),
        stated,
        names=read_names(files.values()),
    )
    refuse_repeated_rows(pairs)
    pairs = with_models(pairs, files) if options.judges else pairs
    # Text that is split only at white space is scored token for token, as its authors' code does.
    return pairs if pairs.tokenizer == "whitespace" else without_markers(pairs)


def _numbers(sheet: PairRows, rows: Codes) -> dict[str, Floats]:
    """The sheet's rating and scores for each pair, by role. NaN means unknown."""
    roles = filter(holds_numbers, sheet.columns)
    return {role: take_known(sheet.columns[role], rows).to_numpy(zero_copy_only=False) for role in roles}


def _reviews(
    source: Source, schema: Schema, user: pa.Array | None, item: pa.Array | None
) -> tuple[PairRows, Codes, str]:
    if user is None or item is None:
        raise UserError(f"Matching {source.label} needs user and item columns in the explanations.")
    file = open_explanations(source, schema)
    sheet = merge_parts(pair_rows(file.table))
    if not (truths := sheet.columns.keys() & {*_TRUTHS, RATING.name}):
        raise UserError(
            f"{source.label} has no column of references or true features. "
            "Name one with `columns: {reference: NAME}`."
        )
    ours, theirs = pair_names(user, item), pair_names(sheet.columns["user"], sheet.columns["item"])
    match(theirs, ours, source.label, "the explanations", "user and item")
    rows = positions(ours, theirs)
    used = np.isin(sheet.pair, rows)
    for role in truths:
        agreed_column([(sheet, sheet.pair[used]), (sheet, np.flatnonzero(used))], role)
    return sheet, rows, file.describe()


def _explanations(sheet: PairRows, rows: Codes, reviewed_rating: Floats | None) -> Explanations:
    columns = {
        role: take_known(sheet.columns[role], rows)
        for role in ("text", *PARTS, "weights")
        if role in sheet.columns
    }
    repeated = int(np.count_nonzero(sheet.turn)) if sheet.has_ids else 0
    numbers = _numbers(sheet, rows)
    rating = numbers.pop(RATING.name, reviewed_rating)
    scores = {role.removeprefix(SCORE_PREFIX): values for role, values in numbers.items()}
    if "failed" in sheet.columns:
        columns["failed"] = np.asarray(take_known(sheet.columns["failed"], rows).fill_null(False))
    return Explanations(
        rows != UNKNOWN,
        **columns,
        file_row=rows,
        rating=rating,
        scores=scores,
        audit=+Counter(repeated_pairs=repeated),
    )
