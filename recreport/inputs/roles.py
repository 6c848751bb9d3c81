"""Which column plays which role, going by the names that tools and people give them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from recreport.errors import UserError, nearest
from recreport.inputs.asking import MOST_CHOICES, File, ask
from recreport.inputs.words import CONFIGURATION

IGNORED = "none"
"""In the `columns:` setting: no column has this role, whatever its name."""
SUBMISSION_NAMES = ("prediction", "predictions", "predicteditems", "labels", "groundtruth")
"""What competitions call the column that holds each user's list."""
RECOMMENDED_NAMES = (
    *SUBMISSION_NAMES[:3],
    "recs",
    "recommendations",
    "recommendeditems",
    "recitems",
    "ranking",
)
HELD_OUT_NAMES = ("labels", "groundtruth", "target", "targetitem")
"""With the last, what tells a system's list from the truth in a file that holds both."""
_SETTING = re.compile(rf"(?i)(?:{CONFIGURATION}|trainer)[./](?:.*[./])?(.+)")
_IN_SECTION = re.compile(r"(?i)(?:train|training|eval|test|data|experiment)\.(.+)")
"""DVC and Hydra put only the section of a configuration first. Results are filed under the same words."""
_QUALIFIED = re.compile(r"(?i)(?:[\w' ]*[\w'])?\[(.+)\]|(\w+)s (\2 id)")
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Role:
    """A job that a column can do. Its name and aliases match in any case, spacing or punctuation."""

    name: str
    aliases: tuple[str, ...] = ()
    fallbacks: tuple[str, ...] = ()
    """Names that count only when no column has an alias, and no other role has taken the column."""
    settings: tuple[str, ...] = ()
    """Names that count last of all, and only as a run's setting, such as `args.seed`."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.aliases, *self.fallbacks

    def has_name(self, column: str) -> bool:
        """Whether a column's name is one of this role's."""
        return fold(column) in map(fold, self.names) or self.is_setting(column)

    def is_qualified(self, column: str) -> bool:
        """Whether a column has one of this role's names behind that of its table or its run's settings."""
        bare = without_table(column)
        return self.is_setting(column) or (bare != column and self.has_name(bare))

    def is_setting(self, column: str) -> bool:
        if not self.settings:
            return False
        if setting := setting_in(column):
            # The last two parts may be one name, as in `config/data/name`.
            names = [setting, "".join(re.split("[./]", column)[-2:])]
        else:
            names = [found[1]] if (found := _IN_SECTION.fullmatch(column)) else []
        return any(fold(name) in map(fold, self.settings) for name in names)


@dataclass(frozen=True)
class Schema:
    """The roles in one kind of table."""

    required: Sequence[Role] = ()
    optional: Sequence[Role] = ()
    positions: Callable[[Rows], Sequence[str]] | None = None
    """Names the columns of a file with no header from its first rows. Without it, a header is needed."""
    nested: bool = False
    """Whether a row may hold a whole list of items."""
    records: Sequence[str] = ()
    """Columns with no role that the reader needs, even where a layout would hide them."""
    by_request: bool = False
    """Whether a row may hold a request's items, though only in columns that are stored as lists."""

    @property
    def roles(self) -> list[Role]:
        return [*self.required, *self.optional]

    @property
    def ranked(self) -> bool:
        """Whether the table is a run, whose items have an order."""
        return RANK in self.optional

    @property
    def known_names(self) -> set[str]:
        names = {fold(name) for role in self.roles for name in role.names}
        return names | set(SUBMISSION_NAMES if self.nested else ())


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without case, spaces, punctuation or RecBole's `:type` suffix."""
    return re.sub(r"[\W_]+", "", without_type(name).casefold())


def is_answered(file: File, column: str) -> bool:
    """Whether `where` names this column, which answers any question about its rows."""
    return fold(column) in map(fold, file.where)


def setting_in(column: str) -> str:
    """The setting that a tracker's column such as `config/lr` holds, or ""."""
    return found[1] if (found := _SETTING.fullmatch(column)) else ""


def without_table(column: str) -> str:
    """A heading without the table that a BI tool puts first, as in `Events[user_id]` or `Users User ID`."""
    return found[1] or found[3] if (found := _QUALIFIED.fullmatch(column)) else column


def without_type(name: str) -> str:
    return re.sub(r":(token|float)(_seq)?$", "", name.strip())


def _with_id(words: str) -> tuple[str, ...]:
    return tuple(word + suffix for word in words.split() for suffix in ("", "_id"))


def _words(words: str) -> tuple[str, ...]:
    return tuple(words.split())


REQUEST = Role(
    "request", ("qid", *_with_id("request"), "query_id"), _with_id("query topic session impression")
)
USER = Role(
    "user",
    ("uid", *_with_id("user")),
    (
        *_with_id("customer visitor member reviewer account client"),
        "users",
        "user_idx",
        "user_name",
        "u_id",
        "user_pseudo_id",
    ),
)
ITEM = Role(
    "item",
    ("iid", "docno", *_with_id("item movie doc")),
    (
        *_with_id("product article artist track song book video document business news game corpus"),
        *_words("asin isbn sku item_idx i_id items item_ids recs recommendations recommended_items ranking"),
        "rec_items",
    ),
)
GRADE = Role(
    "grade",
    _words("rating relevance rel"),
    _words("ratings stars overall label gain judgment relevant is_relevant y_true true_rating r_ui"),
)
CLICK = Role("click", _words("clicks clicked is_click"), _words("is_clicked was_clicked has_clicked"))
CONVERSION = Role(
    "conversion",
    _words("conversions converted is_converted"),
    _words("purchase purchases purchased orders has_converted was_converted"),
)
REVENUE = Role("revenue", fallbacks=_words("sales spend gmv purchase_revenue"))
WEIGHT = Role(
    "weight",
    fallbacks=(
        *_words("count plays play_count listen_count listens score value target reward watched feedback"),
        *_words("quantity qty like liked is_like bought is_purchase is_purchased"),
        *CLICK.names,
        *CONVERSION.names,
    ),
)
TIMESTAMP = Role(
    "timestamp", fallbacks=_words("time datetime date ts event_time created_at unix_timestamp t_dat")
)
TIME_WORDS = ("period", "week", "month", "quarter", "day", "date", "wk", "dt", "ds")
"""A column with one of these in its name may hold periods. The likeliest come first."""
RANK = Role("rank", ("position",), _words("pos ranks rnk item_rank ranking order"))
SCORE = Role(
    "score",
    _words("prediction pred"),
    _words(
        "scores predicted_rating predicted_score est estimate logit prob probability "
        "similarity y_pred y_score y_hat rating relevance"
    ),
)
SCORE_SD = Role("score-sd", _words("score_std"), _words("sd std stddev sigma"))
SAMPLE = Role("sample", ("sample_id",), ("draw", "q_num"))
SYSTEM = Role(
    "system",
    _words("algorithm algo model recommender"),
    _words("system_name model_name method run run_id arm variant"),
)
CONDITION = replace(
    SYSTEM, fallbacks=(*SYSTEM.fallbacks, *_words("explanation_type explainer condition style"))
)
"""The system, in a file on what people were shown."""
REPETITION = Role("repetition", ("rep",), ("fold",))
PERIOD = Role("period")
SEED = Role(
    "seed",
    fallbacks=_words("random_seed random_state manual_seed train_seed training_seed params.seed config.seed"),
    settings=_words("seed random_seed random_state manual_seed"),
)
DATASET = Role(
    "dataset",
    ("dataset_name",),
    ("params.dataset", "config.dataset", "data_name"),
    ("dataset", "dataset_name", "data_name", "data"),
)
SPLIT = Role("split", fallbacks=_words("set partition subset eval_set data_split x_label"))
CUTOFF = Role("cutoff", ("k", "top_k"))
SCENARIO_ROLES = (REPETITION, PERIOD)
ITEM_NAMES = Schema([ITEM]).known_names


_FIRST_SERVES = (GRADE, WEIGHT, TIMESTAMP, SPLIT)
"""Roles for which a second candidate is no fault here. `relevance` weighs rival grades and weights."""


def named_roles(chosen: Mapping[str, str], schema: Schema, label: str) -> dict[str, str]:
    """The `columns:` setting, with each key as its role's own name."""
    return {_role_called(key, schema, label): name for key, name in chosen.items()}


def assign(
    names: Sequence[str],
    schema: Schema,
    chosen: Mapping[str, str],
    file: File | str,
    are_copies: Callable[[Sequence[str]], bool] = lambda columns: False,
) -> dict[str, str]:
    """The column for each role that has one. `chosen` is the `columns:` setting, which comes first.

    Where several columns could have a role, the user is asked, unless they `are_copies` of each other.
    """
    label = file if isinstance(file, str) else file.label
    named = named_roles(chosen, schema, label)
    columns = {role: column_called(name, names, label) for role, name in named.items() if name != IGNORED}
    for tier in (lambda role: (role.name, *role.aliases), lambda role: role.fallbacks, None):
        for role in schema.roles:
            wanted = {fold(name) for name in tier(role)} if tier else set()
            found = (name for name in names if (fold(name) in wanted if tier else role.is_qualified(name)))
            matches = [name for name in found if name not in columns.values()]
            if role.name in columns or role.name in named or not matches:
                continue
            # `query` beside `query_id` is its text, not a rival.
            matches = [
                name for name in matches if role is not REQUEST or fold(name).endswith("id")
            ] or matches
            if len(matches) > 1 and role not in _FIRST_SERVES and not are_copies(matches):
                cause = f"{label}: both '{matches[0]}' and '{matches[1]}' could be the {role.name} column."
                raise _which_column(cause, role, matches, file)
            columns[role.name] = matches[0]
    for role in schema.required:
        # In a search collection, each query stands for a user.
        if role.name not in columns and not (role is USER and "request" in columns):
            cause = f"{label} has no {role.name} column; its columns are {listed(names)}."
            free = [name for name in names if name not in columns.values()]
            if role is ITEM and "score" in columns and set(map(fold, free)) <= set(HELD_OUT_NAMES):
                # Beside a `target`, it is `pred` that holds the lists.
                free.insert(0, columns["score"])
            raise _which_column(cause, role, free or names, file)
    return columns


def _which_column(cause: str, role: Role, candidates: Sequence[str], file: File | str) -> UserError:
    readings = {f"'{name}'": {"columns": {role.name: name}} for name in candidates[:MOST_CHOICES]}
    return ask(cause, readings, file)


def listed(names: Iterable[object], most: int = 12) -> str:
    shown = [f"'{str(name)[:40]}'" for name in names]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def _role_called(key: str, schema: Schema, label: str) -> str:
    for role in schema.roles:
        if fold(key) in map(fold, (role.name, *role.aliases)):
            return role.name
    raise UserError(
        f"{label}: `columns:` has no role '{key}'. {nearest(key, [r.name for r in schema.roles])}"
    )


def column_called(typed: str, names: Sequence[str], label: str) -> str:
    if typed in names:
        return typed
    if typed.isdecimal() and 1 <= int(typed) <= len(names):
        return names[int(typed) - 1]
    if len(alike := [name for name in names if fold(name) == fold(typed)]) == 1:
        return alike[0]
    raise UserError(f"{label} has no column '{typed}'. {nearest(typed, names)}")
