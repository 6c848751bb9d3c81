"""The sources of uncertainty, in the order that the report lists them."""

from collections.abc import Collection
from typing import NamedTuple

USERS = "users"
THREATS = "threats"
"""This has no scenarios. A finding under a threat fails it, whatever the other sources say."""


class SourceName(NamedTuple):
    heading: str
    in_prose: str


SOURCES = {
    USERS: SourceName("Users", "the sample of users"),
    "repetitions": SourceName("Repetitions", "the repetition"),
    "patience": SourceName("Patience", "users’ patience"),
    "cutoff": SourceName("Cutoff", "the lists’ length"),
    "design": SourceName("Design", "the design"),
    "labels": SourceName("Labels", "the labels"),
    "selection": SourceName("Selection", "which items users chose to rate"),
    "intents": SourceName("Intents", "the intents"),
    "attributes": SourceName("Attributes", "the items’ attributes"),
    "model": SourceName("Model", "the model’s scores"),
    "shards": SourceName("Shards", "the sample of items"),
    THREATS: SourceName("Threats", "a fault in the study"),
}


def source_scenario(source: str) -> str:
    """Return the scenario under which results.csv lists a source's rows."""
    return f"source={source}"


def in_prose(sources: Collection[str]) -> list[str]:
    """Return what a sentence calls each of these sources."""
    return [name.in_prose for source, name in SOURCES.items() if source in sources]
