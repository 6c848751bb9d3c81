"""The explanations of some users' items, for the page of examples."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from recreport.evidence.gathering import Evidence


def explanation_texts(evidence: Evidence, users: Sequence[str]) -> dict[tuple[str, str, str], str]:
    import pyarrow.compute as pc

    from recreport.evidence.titles import item_titles
    from recreport.explanations.evidence.gathering import ExplanationEvidence

    content = evidence.derived(ExplanationEvidence).content
    if content is None or content.pairs.user is None or content.pairs.item is None:
        return {}
    user, item = content.pairs.user.cast(pa.string()), content.pairs.item.cast(pa.string())
    is_wanted = np.asarray(pc.is_in(user, pa.array(users, pa.string())))
    listing, title, texts = evidence.observed.systems, item_titles(evidence), {}
    for name, own in content.pairs.systems.items():
        for row in np.flatnonzero(is_wanted & own.given).tolist():
            text = own.text[row].as_py() if own.text is not None else None
            if not text and own.parts is not None:
                parts = (own.parts[row].as_py() or [])[:5]
                text = ", ".join(map(title if own.parts is own.evidence else str, parts))
            pair = user[row].as_py(), item[row].as_py()
            if text and name in listing:
                texts[name, *pair] = text
            elif text:
                # An explainer that is no system explains the pair in whichever list it stands.
                for system in listing:
                    texts.setdefault((system, *pair), f"{name}: {text}")
    return texts
