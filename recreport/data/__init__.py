"""Evidence as arrays: what `inputs` hands to `metrics` and the analyses.

Users, requests and items are integer codes. Codes follow the ids' sorted order, so that no number
depends on the order of a file's rows or on whether its ids were stored as integers or as text.
"""

from recreport.data.corpus import Corpus, Interactions, Truth
from recreport.data.lists import REPEAT, Lists
from recreport.data.scenario import PLAIN, Scenario
from recreport.data.scores import ScoredUnits, Scores
from recreport.support.arrays import Codes, Floats

__all__ = [
    "PLAIN",
    "REPEAT",
    "Codes",
    "Corpus",
    "Floats",
    "Interactions",
    "Lists",
    "Scenario",
    "ScoredUnits",
    "Scores",
    "Truth",
]
