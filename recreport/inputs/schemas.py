"""The kinds of table that a study reads, and what their columns usually are when there is no header."""

from dataclasses import replace

from recreport.inputs import roles
from recreport.inputs.formats.headerless import interaction_columns, run_columns
from recreport.inputs.roles import Role, Rows, Schema


def _column(rows: Rows, at: int) -> list[str]:
    return [row[at].strip() for row in rows if at < len(row)]


INTERACTIONS = Schema(
    [roles.USER, roles.ITEM],
    [roles.GRADE, roles.WEIGHT, roles.TIMESTAMP, roles.REQUEST, roles.SPLIT, *roles.SCENARIO_ROLES],
    interaction_columns,
    nested=True,
)
RUN = Schema(
    [roles.USER, roles.ITEM],
    [
        roles.RANK,
        roles.SCORE,
        roles.SCORE_SD,
        roles.REQUEST,
        roles.SAMPLE,
        roles.SYSTEM,
        roles.SEED,
        *roles.SCENARIO_ROLES,
    ],
    run_columns,
    nested=True,
)


def _keyed_by(role: Role, *also: str) -> Role:
    return replace(role, fallbacks=(*role.fallbacks, "id", *also))


def _user_columns(rows: Rows) -> tuple[str, ...]:
    """MovieLens's two layouts, which differ in where gender stands."""
    for at, layout in (1, ("gender", "age")), (2, ("age", "gender")):
        if len(rows[0]) == 5 and set(_column(rows, at)) <= {"M", "F"}:
            return "user", *layout, "occupation", "zip"
    return ("user",)


_GENRES = """unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir
Horror Musical Mystery Romance Sci-Fi Thriller War Western"""
GENRE_FLAGS = _GENRES.split()


def _item_columns(rows: Rows) -> tuple[str, ...]:
    """MovieLens's two layouts: a list of genres, or a flag for each."""
    if len(rows[0]) == 5 + len(GENRE_FLAGS):
        return "item", "title", "release_date", "video_release_date", "url", *GENRE_FLAGS
    return ("item", "title", "genres") if len(rows[0]) == 3 else ("item",)


USERS = Schema([_keyed_by(roles.USER, "qid", "query_id", "topic")], positions=_user_columns)
ITEMS = Schema([_keyed_by(roles.ITEM)], positions=_item_columns)
REQUESTS = Schema([_keyed_by(roles.REQUEST)], [roles.USER], lambda rows: ("request",))
