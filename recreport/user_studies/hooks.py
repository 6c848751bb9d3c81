"""User studies' part in gathering evidence.

They also call hooks of their own, which the folders `with_FEATURE` define:

- `rated_systems(evidence)` gives systems that raters may have judged, in the order that tables list them.
- `quotable_text(evidence, text, system, user, item)` gives a rated text without what it knows to be private.
- `evidence_on_purposes(results)` gives the `PurposeEvidence` that another feature's sections hold.
- `scored_systems(results)` gives the systems whose explanations automatic measures cover.
"""

from recreport.study import Study


def owns_measure(study: Study, name: str) -> bool:
    return name.startswith(("rating:", "vote:", "preference:", "ideal:"))


def setting_of_measure(name: str) -> str | None:
    return "user-study" if name.startswith(("rating:", "vote:")) else None
