"""Ranking metrics and exposure, all derived from one pass over each run."""

from recreport.metrics.built_in import NOTATION
from recreport.metrics.inequality import Lorenz, divergences, entropy, gini, l2, shares
from recreport.metrics.membership import Membership
from recreport.metrics.ranked import Ranked
from recreport.metrics.record import Choice, Definition, Metric, Number, Reference
from recreport.metrics.reduce import reduce_run
from recreport.metrics.registry import definitions, parse_metric, register
from recreport.metrics.run import Hits, Run, merge_runs

__all__ = [
    "NOTATION",
    "Choice",
    "Definition",
    "Hits",
    "Lorenz",
    "Membership",
    "Metric",
    "Number",
    "Ranked",
    "Reference",
    "Run",
    "definitions",
    "divergences",
    "entropy",
    "gini",
    "l2",
    "merge_runs",
    "parse_metric",
    "reduce_run",
    "register",
    "shares",
]
