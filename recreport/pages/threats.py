"""The warnings on page one about faults that could reverse a result."""

from functools import cached_property

from recreport.render.page import Page
from recreport.results import Threat


class ThreatsPage(Page[None], section="threats"):
    @cached_property
    def deciding(self) -> list[Threat]:
        """The threats that take some claim's verdict away."""
        blocking = [threat for claim in self.results.claims() for threat in claim.threats]
        return [threat for threat in self.results.threats if any(threat is other for other in blocking)]

    @property
    def accepted(self) -> list[Threat]:
        return [threat for threat in self.results.threats if threat.accepted]

    @property
    def survived(self) -> list[Threat]:
        """The threats under which every clear claim still holds."""
        return [
            one
            for one in self.results.threats
            if one.rechecked and not one.accepted and one not in self.deciding
        ]
