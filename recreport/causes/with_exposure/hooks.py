"""Item groups, providers and tiers of popularity, as parts of a difference."""

import pyarrow as pa

from recreport.causes.item_groupings import ItemGrouping
from recreport.evidence.trials import Trial
from recreport.exposure.measures.health import Popularity
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import item_attribute
from recreport.metrics import Membership
from recreport.metrics.popularity import TIERS
from recreport.study import Study

_POPULARITY = "popularity"


def item_groupings(study: Study, trial: Trial) -> list[ItemGrouping]:
    settings, corpus = ExposureStudy.of(study), trial.corpus
    typed = [*settings.item_groups, *([settings.providers.attribute] if settings.providers else [])]
    named = dict(item_attribute(corpus, name) for name in typed)
    groupings = [ItemGrouping(name, groups) for name, groups in named.items()]
    if trial.train is not None and _POPULARITY not in named:
        tiers = Popularity.of(trial.train, corpus).tiers()[: corpus.catalogue_size]
        groupings.append(ItemGrouping(_POPULARITY, Membership.from_text(pa.array(TIERS).take(tiers)), False))
    return groupings
