"""The share of attention that each policy would give to groups of items, by the weights of its outcomes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.data import Floats
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import with_users_unnamed
from recreport.groups import attribute_name
from recreport.inputs.attributes import read_attributes
from recreport.inputs.schemas import ITEMS
from recreport.logs.impressions import Impressions
from recreport.logs.scores import LogScores
from recreport.logs.with_exposure.pages.shares import SHARE, ShareFacts
from recreport.metrics.membership import Membership

MOST_GROUPS = 8
HEAD = "items=most shown fifth"


@section("log-exposure", Part.PROVIDERS)
def log_exposure(evidence: Evidence, out: Findings) -> ShareFacts | None:
    if not isinstance(evidence.scores, LogScores):
        return None
    weighed, observations = evidence.scores.weighed, evidence.observed
    log, groups = weighed.log, dict(_item_groups(out, weighed.log))
    out.define([SHARE])
    attention = weighed.correction.attention(log)
    # Dividing by the mean total lets a long page count for more than a short one.
    attention = attention / log.requests.total(attention).mean()
    tests = []
    for label, membership in groups.items():
        received = attention * membership[log.item]
        values = {}
        for system, policy in weighed.policies.items():
            values[system, SHARE.name] = log.requests.total(policy.weights() * policy.in_slots(received))
        shares = replace(observations, measures=[SHARE], values=values)
        common.add_means(out, shares, SHARE, group=label)
        tests += common.add_mean_differences(out, shares, SHARE, group=label)
    out.adjust(tests, "shares of exposure")
    return ShareFacts(list(groups), by_slots=weighed.correction.kind == "placement")


def _item_groups(out: Findings, log: Impressions) -> Iterator[tuple[str, Floats]]:
    """Each group's label, and the part of each logged item that belongs to it."""
    study = ExposureStudy.of(out.study)
    shown = np.bincount(log.item)
    head = np.zeros(len(shown))
    head[np.argsort(-shown, kind="stable")[: -(-len(shown) // 5)]] = 1
    yield HEAD, head
    if not study.item_groups:
        return
    if study.items is None:
        raise UserError("'item-groups' needs 'items', a table of item attributes.")
    table = read_attributes(study.items, ITEMS)
    table.count_missing(log.item_ids, "item")
    out.say_how_read([f"items from {table.reading}"])
    columns, each = table.of(log.item_ids), np.arange(len(shown) + 1)
    for name in (attribute_name(typed, columns.column_names) for typed in study.item_groups):
        membership = with_users_unnamed(name, Membership.from_text(columns[name]), log.requests.user_ids)
        membership = membership.pooled(MOST_GROUPS)
        if study.exposure.membership == "full":
            membership = membership.in_full()
        parts = membership.by_row(each, each[:-1])
        yield from ((f"{name}={label}", part) for label, part in zip(membership.labels, parts.T, strict=True))
