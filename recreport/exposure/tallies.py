"""What the exposure analyses need from the pass over a run, as a study sets it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from recreport.data import Codes, Corpus, Interactions, Truth
from recreport.errors import UserError
from recreport.exposure.measures.expected import ExposureTally
from recreport.exposure.measures.health import Content, HealthTally, Popularity
from recreport.exposure.measures.target import Browsing, judged_candidates
from recreport.exposure.settings import ExposureStudy
from recreport.groups import Grouping, attribute_name
from recreport.inputs.aliases import aliases_by_size, are_users, bear_user_ids
from recreport.metrics.membership import Membership
from recreport.metrics.tally import Tally
from recreport.study import Study
from recreport.support.memo import per_object
from recreport.support.seeds import generator

MOST_GROUPS = 32
"""Per-request measures keep a column for each item group, so smaller groups are pooled down to this."""
MOST_CELLS = 2**24
"""The largest table of user groups by items that a pass fills."""


def browsing_of(study: Study) -> Browsing:
    """The study's browsing model and ideal policy."""
    given = ExposureStudy.of(study).exposure
    return Browsing(study.patience, given.model == "cascade", given.stop, given.graded, given.candidates)


def user_folds(corpus: Corpus, truth: Truth, seed: int) -> tuple[Codes, int]:
    """Each request's fold, and the number of folds: equal random groups of users, for intervals."""
    user = np.cumsum(np.diff(truth.user, prepend=truth.user[:1]) != 0)
    users = int(user[-1]) + 1
    # Each fold costs a pass over the catalogue.
    count = min(users, 20 if corpus.catalogue_size <= 100_000 else 10)
    return (generator(seed, "user folds").permutation(users) % count)[user], count


@per_object
def item_attribute(corpus: Corpus, typed: str) -> tuple[str, Membership]:
    """An item attribute's own name, and its groups with fractional membership."""
    if corpus.item_attributes is None:
        raise UserError(f"Grouping items by '{typed}' needs 'items', a table of item attributes.")
    name = attribute_name(typed, corpus.item_attributes.column_names)
    return name, with_users_unnamed(name, Membership.from_text(corpus.item_attributes[name]), corpus.user_ids)


def with_users_unnamed(name: str, groups: Membership, user_ids: pa.Array | None) -> Membership:
    """Return an item attribute's groups, with aliases for labels if they name users."""
    written = pa.array(groups.labels).filter(groups.known)
    if user_ids is None:
        return groups
    hidden = np.flatnonzero(groups.known)
    if not are_users(name, written, user_ids):
        hidden = hidden[bear_user_ids(written, user_ids)]
    if not len(hidden):
        return groups
    labels = np.array(groups.labels, object)
    labels[hidden] = aliases_by_size(groups.sizes[hidden])
    return replace(groups, labels=labels.tolist(), hidden_labels=groups.labels)


def with_membership_rule(groups: Membership, study: Study) -> Membership:
    """The groups, with a member of several with_membership_rule in part or in full as the study says."""
    return groups.in_full() if ExposureStudy.of(study).exposure.membership == "full" else groups


def pooled_item_groups(study: Study, corpus: Corpus) -> dict[str, Membership]:
    """The item groups that per-request measures use."""
    item_groups = dict(item_attribute(corpus, typed) for typed in ExposureStudy.of(study).item_groups)
    return {
        name: with_membership_rule(groups, study).pooled(MOST_GROUPS) for name, groups in item_groups.items()
    }


def main_groupings(study: Study, groupings: Sequence[Grouping]) -> Sequence[Grouping]:
    """Those that the study names, which come first; if it names none, one from its training set."""
    return groupings[: len(study.user_groups) + len(study.request_groups) or 1]


def provider_tallies(
    study: Study, corpus: Corpus, truth: Truth, train: Interactions | None, user_groups: Mapping[str, Codes]
) -> list[Tally]:
    """The tallies of exposure and health. `user_groups` gives each request's group in each grouping."""
    browsing = browsing_of(study)
    folds = user_folds(corpus, truth, study.seed)
    labels = {"folds": folds}
    for name, group in user_groups.items():
        count = int(group.max()) + 1
        if count * corpus.catalogue_size <= MOST_CELLS:
            labels[f"users {name}"] = (group.astype(np.intp), count)
    item_groups = dict(item_attribute(corpus, typed) for typed in ExposureStudy.of(study).item_groups)
    return [
        ExposureTally(
            browsing.stop_chances(truth),
            None if browsing.candidates == "catalogue" else judged_candidates(truth, browsing),
            pooled_item_groups(study, corpus),
            labels,
        ),
        HealthTally(
            ExposureStudy.of(study).exposure.top,
            *folds,
            None if train is None else Popularity.of(train, corpus),
            {
                name: Content.of(groups, corpus, truth, train)
                for name, groups in item_groups.items()
                if len(groups.labels) <= MOST_GROUPS
            },
        ),
    ]
