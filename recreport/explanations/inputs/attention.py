"""Attention weights to draw: between two sets of labels, or over the regions of an image."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recreport.explanations.inputs.files import open_table
from recreport.inputs.cells import id_cells
from recreport.inputs.roles import ITEM, USER, Role, Schema
from recreport.inputs.table import Table
from recreport.study import Source

_WEIGHT = Role("weight", ("attention",), ("importance", "score"))
_PAIR = [replace(role, fallbacks=()) for role in (USER, ITEM)]
_MATRIX = Schema([Role("row", ("query",), ("output",)), Role("column", ("key",), ("input",)), _WEIGHT], _PAIR)
_BOX = (Role("x", ("left",)), Role("y", ("top",)), Role("width", ("w",)), Role("height", ("h",)))
_REGIONS = Schema([Role("image", ("file",)), *_BOX, _WEIGHT], _PAIR)


class Cell(NamedTuple):
    row: str
    column: str
    weight: float


class Region(NamedTuple):
    """A box in pixels from the image's top left corner."""

    x: float
    y: float
    width: float
    height: float
    weight: float


def read_matrices(source: Source) -> tuple[dict[tuple[str, str], list[Cell]], str]:
    """Return the cells of each user and item's matrix, and how they were read."""
    file = open_table(source, _MATRIX)
    table, matrices = file.table, defaultdict(list)
    rows, columns = (id_cells(table, role).to_pylist() for role in ("row", "column"))
    cells = map(Cell, rows, columns, table.numbers("weight").tolist())
    seen = set()
    for at, (pair, cell) in enumerate(zip(_pairs(table), cells, strict=True)):
        if (place := (pair, cell.row, cell.column)) in seen:
            problem = "this cell is given twice. Give one head's weights, and number any word that recurs"
            table.fail(at, "column", problem)
        seen.add(place)
        matrices[pair].append(cell)
    return matrices, file.describe()


def read_regions(source: Source) -> tuple[dict[tuple[str, str, str], list[Region]], str]:
    """Return the regions for each user, item and image, and how they were read."""
    file = open_table(source, _REGIONS)
    table, regions = file.table, defaultdict(list)
    for side in "width", "height":
        if len(wrong := np.flatnonzero(table.numbers(side) <= 0)):
            table.fail(int(wrong[0]), side, "a region's size must be above 0")
    boxes = map(Region, *(table.numbers(role).tolist() for role in Region._fields))
    for pair, image, region in zip(_pairs(table), id_cells(table, "image").to_pylist(), boxes, strict=True):
        regions[*pair, image].append(region)
    return regions, file.describe()


def _pairs(table: Table) -> list[tuple[str, str]]:
    users, items = (
        id_cells(table, role).to_pylist() if role in table else [""] * len(table) for role in ("user", "item")
    )
    return list(zip(users, items, strict=True))
