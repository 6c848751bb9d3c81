"""The hooks that `user_studies/hooks.py` describes, for online experiments."""

from recreport.results import Lookup
from recreport.user_studies.pages.evidence_map import PurposeEvidence


def evidence_on_purposes(results: Lookup) -> list[PurposeEvidence]:
    return [PurposeEvidence("persuasiveness", "online", "arms")] if results.has_section("online") else []
