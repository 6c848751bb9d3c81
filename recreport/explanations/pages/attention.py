"""Attention weights as they are drawn: a matrix, regions of an image, or a graph of paths."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Matrix:
    title: str
    rows: list[str]
    columns: list[str]
    weights: list[list[float | None]]
    """A list for each row. None is a cell that was not given."""


@dataclass(frozen=True)
class Picture:
    title: str
    image: str
    """A small JPEG, in base 64."""
    regions: list[tuple[float, ...]]
    """Each one's left, top, width and height as shares of the image, and its weight. The heaviest is last."""


@dataclass(frozen=True)
class Edge:
    """`start` and `end` are places in a graph's nodes."""

    start: int
    end: int
    relation: str
    weight: float


@dataclass(frozen=True)
class Graph:
    title: str
    nodes: list[tuple[int, str]]
    """Each one's step along the paths, and its name."""
    edges: list[Edge]


@dataclass(frozen=True)
class Attention:
    matrices: list[Matrix]
    pictures: list[Picture]
    graphs: list[Graph]
