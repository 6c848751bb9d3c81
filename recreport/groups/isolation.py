"""Whether published totals can be combined into a total over a few people.

A mean and its n give a weighted total of rows, and a reader can form any linear combination of such
totals. The search for one that involves under `least` people rests on the pigeonhole principle. With
everyone dealt into `least` folds, that combination must be zero on a whole fold, and so lies in that
fold's null space. Usually each null space is empty. Any other is searched in the same way.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from recreport.data import Codes, Floats
from recreport.groups.pooling import Flags
from recreport.support.arrays import distinct_values
from recreport.support.ragged import levels_of

MOST_TOTALS = 6_000
MOST_SEARCHES = 1_000
"""Past either limit, people who are not yet shown to be hidden are taken to be isolated."""
_CROWD = -1
"""Stands for the people of an atom that holds so many that no combination of interest involves it."""
_DEPENDENT = 1e-11
_ZERO = 1e-7


@dataclass(frozen=True, eq=False)
class Totals:
    """The published totals of one division of the rows: one total for each code."""

    codes: Codes | None = None
    """Each row's group. Without them, there is one total."""
    rows: Flags | None = None
    """The rows that count, by default all."""
    weights: Floats | None = None
    """Each row's weight in its total, by default 1."""
    signs: tuple[int, ...] = (1,)
    """Where a row holds a value for each of several systems, each one's sign: (1, -1, 0) is a difference."""


def isolated_rows(totals: Sequence[Totals], people: Codes | None, least: int) -> Codes:
    """The rows of some sets of under `least` people whose total a combination of `totals` gives.

    `people` gives each row's person, or is None where each row is a person. The result is empty only if
    there is no such set. It need not cover every one, so check again after mending those that it does.
    """
    columns = {id(one): one for each in totals for one in (each.codes, each.rows, each.weights)}
    memberships = [column for column in columns.values() if column is not None]
    if least < 2 or not memberships or not len(memberships[0]):
        return np.zeros(0, np.intp)
    atom = _atoms(memberships)
    cell_atom, cell_person = _cells(atom, people, least)
    if (cell_person == _CROWD).all():
        return np.zeros(0, np.intp)
    example = np.empty(int(atom.max()) + 1, np.intp)
    example[atom] = np.arange(len(atom))
    weights = sparse.hstack([_weights(each, example[cell_atom]) for each in totals], format="csr")
    cell_atom, cell_person = (np.tile(codes, len(totals[0].signs)) for codes in (cell_atom, cell_person))
    if weights.shape[1] > MOST_TOTALS:
        cells: Codes = np.flatnonzero((cell_person != _CROWD) & (np.diff(weights.indptr) > 0))
    else:
        independent = weights[:, _factorise(weights)[0]]
        cells = _search(independent, cell_person, least, iter(range(MOST_SEARCHES)))
    return np.flatnonzero(np.isin(atom, cell_atom[cells]))


def _atoms(memberships: Sequence[NDArray[Any]]) -> Codes:
    """A code for each set of rows that every total weighs alike."""
    atom, count = np.zeros(len(memberships[0]), np.int64), 1
    for column in memberships:
        codes = levels_of(column)[1] if column.dtype.kind == "f" else column
        levels = int(codes.max()) + 1
        if count * levels > 2**62:
            atom, count = np.unique(atom, return_inverse=True)[1], len(atom)
        atom, count = atom * levels + codes, count * levels
    if count > 8 * len(atom):
        return np.unique(atom, return_inverse=True)[1]
    return (np.cumsum(np.bincount(atom) > 0) - 1)[atom]


def _cells(atom: Codes, people: Codes | None, least: int) -> tuple[Codes, Codes]:
    """The atom and person of each cell: one cell for a large atom, and one for each person in a small one."""
    if people is None:
        person: Codes = np.arange(len(atom))
    else:
        count = int(people.max()) + 1
        visits = np.sort(atom * count + people)
        atom, person = np.divmod(visits[np.diff(visits, prepend=-1) > 0], count)
    is_large = np.bincount(atom) >= least
    large, in_small = np.flatnonzero(is_large), ~is_large[atom]
    return np.r_[large, atom[in_small]], np.r_[np.full(len(large), _CROWD), person[in_small]]


def _weights(totals: Totals, rows: Codes) -> sparse.csr_array:
    """The weight in each total, which is a column, of these rows' values, one system after another."""
    cells = np.arange(len(rows)) if totals.rows is None else np.flatnonzero(totals.rows[rows])
    codes = np.zeros(len(cells), np.intp) if totals.codes is None else totals.codes[rows[cells]]
    values = np.ones(len(cells)) if totals.weights is None else totals.weights[rows[cells]]
    unsigned = sparse.csr_array((values, (cells, codes)), shape=(len(rows), int(codes.max(initial=0)) + 1))
    return sparse.kron(sparse.csr_array(np.array([totals.signs]).T), unsigned, format="csr")


def _search(weights: sparse.csr_array, person: Codes, least: int, budget: Iterator[int]) -> Codes:
    """The cells of some combinations of these independent columns that involve under `least` people."""
    if not weights.shape[1]:
        return np.zeros(0, np.intp)
    fold = _deal(weights, person, least)
    for number in range(least):
        null_space = _null_space(weights[(fold == number) | (person == _CROWD)])
        if not null_space.shape[1]:
            continue
        # One combination at random involves every cell that any does.
        mixture = null_space @ np.random.default_rng(0).uniform(1, 2, null_space.shape[1])
        cells = np.flatnonzero((np.abs(weights @ mixture) > _ZERO) & (fold != number) & (person != _CROWD))
        if not len(cells):
            continue
        if next(budget, None) is None:
            return cells
        basis = _echelon(weights[cells] @ null_space)
        is_few = _headcounts(basis, person[cells]) < least
        if is_few.any():
            return cells[np.unique(basis[:, is_few].nonzero()[0])]
        if len(isolated := _search(basis, person[cells], least, budget)):
            return cells[isolated]
    return np.zeros(0, np.intp)


def _deal(weights: sparse.csr_array, person: Codes, folds: int) -> Codes:
    """Each cell's fold. People are dealt in order of their smallest total, so that it reaches every fold."""
    cell, total = weights.nonzero()
    rank = np.argsort(np.argsort(np.bincount(total, minlength=weights.shape[1]), kind="stable"))
    people, who = np.unique(person, return_inverse=True)
    smallest = np.full(len(people), len(rank))
    np.minimum.at(smallest, who[cell], rank[total])
    smallest[people == _CROWD] = len(rank)
    return (np.argsort(np.argsort(smallest, kind="stable")) % folds)[who]


def _factorise(weights: sparse.csr_array) -> tuple[Codes, Codes, Floats]:
    """Independent columns, the other columns, and each of those as a combination of the first."""
    gram = (weights.T @ weights).toarray()
    norms = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    factor, pivots, rank, _ = linalg.lapack.dpstrf(gram / np.outer(norms, norms), tol=_DEPENDENT)
    independent, dependent = np.split(pivots - 1, [rank])
    scaled = linalg.solve_triangular(factor[:rank, :rank], factor[:rank, rank:])
    return independent, dependent, scaled * norms[dependent] / norms[independent, None]


def _null_space(weights: sparse.csr_array) -> Floats:
    """A basis of the combinations of columns that are zero in every row."""
    independent, dependent, combinations = _factorise(weights)
    basis = np.zeros((weights.shape[1], len(dependent)))
    basis[independent] = -combinations
    basis[dependent, np.arange(len(dependent))] = 1
    return basis


def _echelon(columns: Floats) -> sparse.csr_array:
    """A basis of the same space in reduced echelon form, so that no column involves a needless cell."""
    triangle, pivots = linalg.qr(columns.T, mode="r", pivoting=True)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > _ZERO * abs(triangle[0, 0]))
    basis = linalg.solve_triangular(triangle[:rank, :rank], triangle[:rank]).T[np.argsort(pivots)]
    return sparse.csr_array(np.where(np.abs(basis) > _ZERO, basis, 0))


def _headcounts(weights: sparse.csr_array, person: Codes) -> Codes:
    """How many people each column involves."""
    cell, column = weights.nonzero()
    count = weights.shape[1]
    return np.bincount(
        distinct_values(person[cell].astype(np.int64) * count + column) % count, minlength=count
    )
