"""Choose and prepare the attention weights that the cases draw: matrices, images' regions and graphs."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from recreport.analyses.findings import Findings
from recreport.errors import UserError
from recreport.explanations.analyses.showing import A_USER, HIDDEN, Titles
from recreport.explanations.inputs.attention import Cell, Region, read_matrices, read_regions
from recreport.explanations.pages.attention import Attention, Edge, Graph, Matrix, Picture
from recreport.explanations.pages.cases import CaseSet, WeightedPart
from recreport.explanations.settings import ExplanationStudy
from recreport.support.seeds import generator

MOST_LABELS, MOST_REGIONS, MOST_PIXELS, MOST_PANELS = 12, 1024, 320, 6
Key = TypeVar("Key", bound=tuple[str, ...])


def gather_attention(out: Findings, sets: Sequence[CaseSet], titles: Titles, quoting: bool) -> Attention:
    """Return what there is to draw. Unless `quoting`, a matrix's labels are withheld."""
    study, matrices, pictures = ExplanationStudy.of(out.study), [], []
    for name, system in study.explanations.items():
        if system.attention:
            cells, reading = read_matrices(system.attention)
            out.say_how_read([f"{name}'s attention from {reading}"])
            for pair in _chosen(study, cells):
                matrices.append(_matrix(_title(name, pair[1], titles), cells[pair], quoting))
        if system.regions and system.images and (folder := system.images.path):
            regions, reading = read_regions(system.regions)
            out.say_how_read([f"{name}'s regions from {reading}"])
            for key in _chosen(study, regions):
                pictures.append(_picture(_title(name, key[1], titles), folder, key[2], regions[key]))
    graphs = list(_graphs(sets))
    return Attention(matrices[:MOST_PANELS], pictures[:MOST_PANELS], graphs[:MOST_PANELS])


def _title(system: str, item: str, titles: Titles) -> str:
    return f"{system}: {titles(item)}" if item else system


def _chosen(study: ExplanationStudy, cases: Mapping[Key, object]) -> list[Key]:
    """A seeded draw, which is the same for systems with the same cases."""
    keys = sorted(cases)
    order = generator(study.seed, "attention").permutation(len(keys))
    return [keys[at] for at in order[: study.explanation_options.cases]]


def _matrix(title: str, cells: list[Cell], quoting: bool) -> Matrix:
    rows = _heaviest_labels((cell.row, cell.weight) for cell in cells)
    columns = _heaviest_labels((cell.column, cell.weight) for cell in cells)
    weight_at = {(cell.row, cell.column): cell.weight for cell in cells}
    weights = [[weight_at.get((row, column)) for column in columns] for row in rows]
    if quoting:
        return Matrix(title, rows, columns, weights)
    # Either side may be the user's history or the words of their review.
    return Matrix(title, _numbered("row", rows), _numbered("column", columns), weights)


def _numbered(side: str, labels: list[str]) -> list[str]:
    return [f"{side} {number}" for number in range(1, len(labels) + 1)]


def _heaviest_labels(weighted: Iterable[tuple[str, float]]) -> list[str]:
    """The labels with the largest weights, in the order of the file."""
    largest: dict[str, float] = {}
    for label, weight in weighted:
        largest[label] = max(largest.get(label, 0), abs(weight))
    kept = set(sorted(largest, key=lambda label: -largest[label])[:MOST_LABELS])
    return [label for label in largest if label in kept]


def _picture(title: str, folder: Path, name: str, regions: list[Region]) -> Picture:
    from PIL import Image, ImageOps

    # The name comes from a table, and must not put some other file in a report.
    if Path(name).is_absolute() or ".." in Path(name).parts or not (folder / name).is_file():
        raise UserError(f"The folder '{folder.name}' has no image '{name}'.")
    try:
        with Image.open(folder / name, formats=["JPEG", "PNG", "WEBP", "GIF", "BMP"]) as opened:
            upright = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, Image.DecompressionBombError):
        raise UserError(f"'{name}' could not be read as an image. Save it as PNG or JPEG.") from None
    boxes = np.array([region[:4] for region in regions])
    ends = boxes[:, :2] + boxes[:, 2:]
    # No region of a real image lies within its first pixel, so such boxes are shares of its size.
    size = np.array((1, 1) if ends.max() <= 1.001 else upright.size)
    if (ends > 1.01 * size).any() or (boxes[:, :2] < -0.01 * size).any():
        raise UserError(
            f"A region lies outside the image '{name}', which is {upright.width} by {upright.height} pixels. "
            "Give x, y, width and height in those pixels, or as shares from 0 to 1."
        )
    # A new image has none of the original's metadata, such as where a photograph was taken.
    small = Image.new("RGB", upright.size, "white")
    small.paste(upright, mask=upright)
    small.thumbnail((MOST_PIXELS, MOST_PIXELS))
    small.save(encoded := io.BytesIO(), "JPEG", quality=85)
    shares = (boxes / np.tile(size, 2)).tolist()
    drawn = [(*box, region.weight) for box, region in zip(shares, regions, strict=True)]
    drawn.sort(key=lambda region: abs(region[4]))
    return Picture(title, base64.b64encode(encoded.getvalue()).decode(), drawn[-MOST_REGIONS:])


def _graphs(sets: Sequence[CaseSet]) -> Iterator[Graph]:
    """A graph for each system, of the first case in which it gives several paths."""
    drawn = set()
    for case in (case for chosen in sets for case in chosen.cases):
        for system, shown in case.explanations.items():
            if system not in drawn and len(paths := [part for part in shown.parts if part.path]) > 1:
                drawn.add(system)
                yield path_graph(f"{system}: {case.kind} case", paths)


def path_graph(title: str, paths: Sequence[WeightedPart]) -> Graph:
    """Return the graph in which paths meet where they have the same node at the same step, or at their end.

    An edge has the total weight of the paths along it.
    """
    last = max(len(part.path) for part in paths) - 1
    numbers: dict[tuple[int, str, int], int] = {}
    weights: dict[tuple[int, int, str], float] = defaultdict(float)
    for index, part in enumerate(paths):
        nodes = []
        for step, (_, name) in enumerate(part.path):
            # Two withheld nodes look alike, but only the user at the start is known to be the same.
            is_own = name == HIDDEN or (name == A_USER and 0 < step < len(part.path) - 1)
            key = (last if step == len(part.path) - 1 else step, name, index if is_own else -1)
            nodes.append(numbers.setdefault(key, len(numbers)))
        for start, end, (relation, _) in zip(nodes, nodes[1:], part.path[1:], strict=False):
            weights[start, end, relation] += part.weight or 0
    edges = [Edge(*key, weight) for key, weight in weights.items()]
    return Graph(title, [(step, name) for step, name, _ in numbers], edges)
