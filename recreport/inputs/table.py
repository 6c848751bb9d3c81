"""A table whose columns have roles, and whose faults are reported by file, line and column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.inputs.describing import is_index
from recreport.inputs.filters import FILLED, keep_rows
from recreport.inputs.formats.gathering import gather_lists
from recreport.inputs.formats.nested import explode
from recreport.inputs.formats.opening import open_sheet, reading
from recreport.inputs.formats.rival_lists import ask_about_rival_lists, refuse_unnumbered_items
from recreport.inputs.formats.sheet import Place, Sheet
from recreport.inputs.ids import Ids, LostDigits, as_text, encode, extent, holds_text, is_list
from recreport.inputs.matching import refuse_ids_in_two_cases
from recreport.inputs.numbers import NUMBER_LIKE, BadNumber, as_numbers
from recreport.inputs.period_direction import (
    are_counters,
    dating_columns,
    may_count_back,
    refuse_backward_heading,
    refuse_later_dates,
)
from recreport.inputs.period_years import names_year, refuse_year_apart
from recreport.inputs.placeholders import without_total
from recreport.inputs.roles import (
    CONDITION,
    ITEM,
    REQUEST,
    USER,
    Schema,
    assign,
    fold,
    named_roles,
    without_type,
)
from recreport.inputs.words import MISSING
from recreport.study import Source
from recreport.support.threads import in_threads

_LONGEST_NAME = 40


@dataclass(frozen=True)
class Table:
    """Methods take a role's name, or else a column's."""

    label: str
    data: pa.Table
    roles: dict[str, str]
    """The column for each role that has one."""
    place: Place
    guessed: Sequence[str] = ()
    """In a file with no header, whose columns are named by position: what each seems to be."""
    layout: str = ""
    """The value of `format:` that it was read by, unless it is a plain table."""

    def __len__(self) -> int:
        return int(self.data.num_rows)

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    @property
    def others(self) -> list[str]:
        """The columns that have no role, without a data frame's index."""
        unused = [name for name in self.data.column_names if name not in self.roles.values()]
        return [name for name in unused if not is_index(name)]

    def column(self, key: str) -> pa.ChunkedArray:
        return self.data[self.roles.get(key, key)]

    def text(self, key: str) -> pa.Array:
        """Trimmed text, null where blank. A list's values are joined by `|`."""
        column = self.column(key).combine_chunks()
        name = self.roles.get(key, key)
        self._refuse_records(key)
        with reading(f"column '{name}' of {self.label}"):
            if is_list(column.type):
                column = pc.binary_join(column.cast(pa.list_(pa.string())), "|")
            elif name.endswith(":token_seq") and "title" not in name:
                column = pc.replace_substring_regex(as_text(column), " +", "|")
            return as_text(column)

    def has_text(self, key: str) -> bool:
        return holds_text(self.column(key).type)

    def codes(self, key: str) -> Codes:
        """A code for each row's `text`, counted as they first appear. Blanks share one."""
        return np.asarray(encode(self.text(key)).indices)

    def _refuse_records(self, key: str) -> None:
        if pa.types.is_struct(self.column(key).type):
            raise UserError(
                f"{self.label} has records under '{self.roles.get(key, key)}', where single values should "
                "be. Save a flat table, with a column for each level, such as system, seed and user."
            )

    def ids(self, key: str) -> Ids:
        """A column in which no value may be blank."""
        self._refuse_records(key)
        column = self.column(key)
        if pa.types.is_floating(column.type):
            exact = 2.0 ** (np.finfo(f"f{column.type.byte_width}").nmant + 1)
            if (row := pc.index(pc.greater_equal(pc.abs(column), exact), True).as_py()) >= 0:
                self.fail(row, key, "this id was stored as a floating-point number, and has lost digits")
        with reading(f"column '{self.roles.get(key, key)}' of {self.label}"):
            try:
                ids = Ids.of(column)
            except LostDigits as lost:
                raise UserError(
                    f"{self.label}: the {key} id '{lost}' has lost digits. Save the column as text."
                ) from None
        if ids.distinct.null_count and (blank := ids.recode(np.asarray(ids.distinct.is_null()))).any():
            problem = "the value is blank. If a blank repeats the value above, as in a pivot table or "
            problem += "merged cells, fill it in"
            if key == USER.name:
                problem += ". If these are visitors who were not signed in, use their session's id"
            if self._can_spare(blank > 0, key):
                problem += (
                    f". If such rows do not count, set `where: {{{self.roles.get(key, key)}: {FILLED}}}`"
                )
            self.fail(int(blank.argmax()), key, problem)
        if key in (USER.name, ITEM.name):
            refuse_ids_in_two_cases(ids.distinct, self.label, key)
        return ids

    def _can_spare(self, is_blank: np.ndarray, key: str) -> bool:
        """Whether the rows with an id would still make a comparison, which those of merged cells do not."""
        if key == "rater" and not is_blank[0] and is_blank.mean() >= 0.5:
            return False
        sides = (self.text(role) for role in ("system", "arm") if role in self)
        return not any(
            pc.count_distinct(one.filter(~is_blank)).as_py() < 2 <= pc.count_distinct(one).as_py()
            for one in sides
        )

    def numbers(self, key: str, *, blanks: bool = False) -> Floats:
        """Finite numbers; true and false are 1 and 0. With `blanks`, a missing value is NaN and no error."""
        return self.stored_numbers(key, blanks=blanks).astype(np.float64, copy=False)

    def stored_numbers(self, key: str, *, blanks: bool = False, infinite: bool = False) -> np.ndarray:
        """Numbers in the type that they were stored in."""
        try:
            values = as_numbers(self.column(key))
        except BadNumber as fault:
            self.fail(fault.row, key, fault.problem)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            bad = (np.isnan(values) & (not blanks)) | (np.isinf(values) & (not infinite))
            if bad.any():
                row = int(bad.argmax())
                self.fail(
                    row, key, "the value is " + ("infinite" if np.isinf(values[row]) else "blank or NaN")
                )
        return values

    def is_numeric(self, key: str) -> bool:
        """Whether most of a column's values are numbers, so that a stray word in it is a fault."""
        column = self.column(key)
        if pa.types.is_nested(column.type):
            return False
        values = as_text(column.drop_null()[:1000].combine_chunks()).drop_null()
        values = values.filter(pc.invert(pc.match_substring_regex(values, MISSING, ignore_case=True)))
        return bool(2 * (pc.sum(pc.match_substring_regex(values, NUMBER_LIKE)).as_py() or 0) > len(values))

    def attributes(self, names: Sequence[str]) -> pa.Table:
        """These columns as text, but for any that hold records."""
        flat = [
            name
            for name in names
            if "struct" not in str(self.data[name].type) and "map" not in str(self.data[name].type)
        ]
        return pa.table({without_type(name): self.text(name) for name in flat})

    def with_column(self, name: str, cells: pa.Array | pa.ChunkedArray) -> "Table":
        """Return the table with other cells under this heading."""
        return replace(self, data=self.data.set_column(self.data.column_names.index(name), name, cells))

    def rows_where(self, wanted: NDArray[np.bool_]) -> "Table":
        """The rows that are marked. Messages still give their places in the file."""
        if wanted.all():
            return self
        kept = np.flatnonzero(wanted)
        return replace(self, data=self.data.take(kept), place=lambda row: self.place(int(kept[row])))

    def fail(self, row: int, key: str, problem: str) -> NoReturn:
        name = self.roles.get(key, key)
        column = f"{name} ({key})" if name.isdecimal() and key != name else f"'{name}'"
        raise UserError(f"{self.place(row)}, column {column}: {problem}.") from None


@dataclass(frozen=True)
class Places:
    """The place of a row in pieces that were joined."""

    places: Sequence[Place]
    sizes: Sequence[int]

    def __call__(self, row: int) -> str:
        piece = int(np.searchsorted(np.cumsum(self.sizes), row, "right"))
        return self.places[piece](row - sum(self.sizes[:piece]))


def first_of_each(columns: Sequence[pa.ChunkedArray], rows: int) -> np.ndarray:
    """Return the first of each set of rows that agree in these columns, among the first `rows`."""
    keys = {str(at): column[:rows] for at, column in enumerate(columns)}
    numbered = pa.table(keys | {"row": np.arange(rows)}).unify_dictionaries()
    return np.asarray(numbered.group_by(list(keys)).aggregate([("row", "min")])["row_min"])


def open_with_roles(
    source: Source, schema: Schema, reshape: Callable[[Sheet, Source], Sheet] | None = None
) -> tuple[Sheet, dict[str, str]]:
    """Return the rows that `where` keeps, and their roles. A flat table first goes through `reshape`."""
    sheet, roles = _open_with_roles(source, schema, reshape)
    for year in (name for name in sheet.names if "period" in roles and names_year(name)):
        if year not in roles.values():
            refuse_year_apart(read_columns(sheet, {}, [year, roles["period"]]).data, sheet.label)
    if "period" in roles:
        _refuse_counting_back(sheet, roles["period"])
    return sheet, roles


def _refuse_counting_back(sheet: Sheet, period: str) -> None:
    dating = dating_columns(sheet.names, period)
    if (dating or may_count_back(period)) and are_counters(read_columns(sheet, {}, [period]).column(period)):
        refuse_backward_heading(period, sheet.label)
        for name in dating:
            refuse_later_dates(read_columns(sheet, {}, [name, period]).data, sheet.label)


def _open_with_roles(
    source: Source, schema: Schema, reshape: Callable[[Sheet, Source], Sheet] | None
) -> tuple[Sheet, dict[str, str]]:
    sheet = open_sheet(source, schema)
    # In a table with no users, `Total` may be the name of a measure or a data set.
    if schema.nested or any(map(USER.has_name, sheet.names)):
        sheet = without_total(sheet)
    if not (schema.nested or (schema.by_request and _has_row_per_request(sheet, source))):
        sheet = keep_rows(sheet, source.where)
        sheet = reshape(sheet, source) if reshape else sheet
        return sheet, _find_roles(sheet, schema, source)
    # A list that runs parallel to the items can be filtered only once each item has a row.
    lists = {name for name, kind in sheet.types.items() if is_list(kind)}
    of_items = {name: values for name, values in source.where.items() if name in lists}
    sheet = keep_rows(sheet, {name: values for name, values in source.where.items() if name not in lists})
    with reading(sheet.label):
        sheet = gather_lists(sheet, source, schema)
        refuse_unnumbered_items(sheet, partial(_are_copies, sheet))
        roles = _find_roles(sheet, schema, source)
        ask_about_rival_lists(sheet, roles, source, schema)
        sheet, roles = explode(sheet, roles, source, schema)
    return keep_rows(sheet, of_items), roles


def _has_row_per_request(sheet: Sheet, source: Source) -> bool:
    """Whether rows have an owner and lists, and no single item. A list beside one item is only a history."""
    flat = [name for name in sheet.names if not is_list(sheet.types.get(name, pa.string()))]
    named = {role for role, name in source.columns.items() if fold(name) in map(fold, flat)}
    found = [role for role in (USER, REQUEST, ITEM) if role.name in named or any(map(role.has_name, flat))]
    return len(flat) < len(sheet.names) and bool(found) and ITEM not in found


def _find_roles(sheet: Sheet, schema: Schema, source: Source) -> dict[str, str]:
    """The `columns:` setting comes first, then what the layout fixes, then names or the usual positions."""
    if sheet.roles:
        named = assign(sheet.names, Schema(optional=schema.roles), source.columns, sheet.label)
        taken = {name for role, name in named.items() if role in source.columns}
        fixed = {role: name for role, name in sheet.roles.items() if name not in taken}
        source = source.model_copy(update={"columns": fixed | source.columns})
    if not sheet.guessed:
        source = _with_system_column(sheet, schema, source)
        return assign(sheet.names, schema, source.columns, source, partial(_are_copies, sheet))
    chosen = assign(sheet.names, Schema(optional=schema.roles), source.columns, sheet.label)
    known = {role.name for role in schema.roles}
    known -= {key.casefold() for key in source.columns}
    usual = {
        role: name
        for role, name in zip(sheet.guessed, sheet.names, strict=False)
        if role in known and name not in chosen.values()
    }
    return assign(sheet.names, schema, usual | chosen, sheet.label)


def _with_system_column(sheet: Sheet, schema: Schema, source: Source) -> Source:
    """Take `system` for that role where a rival, such as `model`, is constant or only renames its values."""
    if CONDITION not in schema.roles or "system" in named_roles(source.columns, schema, sheet.label):
        return source
    free = (name for name in sheet.names if name not in source.columns.values())
    names = [name for name in free if fold(name) in ("system", *CONDITION.aliases)]
    own = next((name for name in names if fold(name) == "system"), None)
    if own is None or len(names) < 2:
        return source
    data = read_columns(sheet, {}, names).data
    if any(map(pa.types.is_nested, data.schema.types)):
        return source
    cells = pa.table({name: as_text(data[name].combine_chunks()).fill_null("") for name in names})
    kinds = cells.group_by(names).aggregate([])
    renames = {len(kinds[name].unique()) for name in names} <= {1, len(kinds)}
    # In the log of a chat model, `system` is its prompt.
    is_name = max(map(len, kinds[own].to_pylist())) <= _LONGEST_NAME
    if not (renames and is_name and len(kinds[own].unique()) > 1):
        return source
    return source.model_copy(update={"columns": {"system": own, **source.columns}})


def _are_copies(sheet: Sheet, names: Sequence[str]) -> bool:
    """Whether some columns hold the same values all the way down."""
    with reading(sheet.label):
        for piece in sheet.pieces():
            first, *others = (column.combine_chunks() for column in piece.read(names).columns)
            if any(pa.types.is_nested(column.type) for column in (first, *others)):
                return False
            if not all(as_text(column).equals(as_text(first)) for column in others):
                return False
    return True


def join(tables: Sequence[pa.Table]) -> pa.Table:
    """Stack pieces. Where they store a column in different types, it becomes what holds them all."""
    for name in tables[0].column_names:
        kinds = {table[name].type for table in tables}
        if len(kinds) > 1 and not all(pa.types.is_integer(k) or pa.types.is_floating(k) for k in kinds):
            at = tables[0].column_names.index(name)
            tables = [t.set_column(at, name, as_text(t[name].combine_chunks())) for t in tables]
    return pa.concat_tables(tables, promote_options="permissive")


def narrowed(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """Integers in a smaller type, if they fit it."""
    if not pa.types.is_integer(column.type) or column.null_count or not len(column):
        return column
    # Arrow's own check of a cast takes three times as long.
    limits, (least, most) = np.iinfo(f"i{kind.byte_width}"), extent(column)
    return column.cast(kind, safe=False) if limits.min <= least and most <= limits.max else column


def _small(data: pa.Table) -> pa.Table:
    return pa.table([narrowed(column, pa.int32()) for column in data.columns], data.column_names)


def read_table(source: Source, schema: Schema = Schema(), *, others: bool = True) -> Table:  # noqa: B008
    """Read a whole table in any format. Without `others`, only the columns that have a role are read."""
    sheet, roles = open_with_roles(source, schema)
    return read_columns(sheet, roles, sheet.names if others else [])


def read_columns(sheet: Sheet, roles: dict[str, str], others: Sequence[str]) -> Table:
    """The named columns, and those that have a role."""
    names = list(dict.fromkeys([*others, *roles.values()]))
    with reading(sheet.label):
        pieces = list(in_threads(lambda piece: (_small(piece.read(names)), piece.place), sheet.pieces()))
        sizes = [table.num_rows for table, _ in pieces]
        if not sum(sizes):
            raise UserError(f"{sheet.label} has no rows.")
        data = join([table for table, _ in pieces])
    return Table(
        sheet.label, data, roles, Places([place for _, place in pieces], sizes), sheet.guessed, sheet.layout
    )
