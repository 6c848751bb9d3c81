"""How an input was read, in a line for the terminal and the report. It shows no folder and no id."""

from collections.abc import Collection, Mapping, Sequence

from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import ITEM, REQUEST, USER, fold
from recreport.study import Source

_MOST_NAMES = 12


def describe(
    source: Source, sheet: Sheet, roles: Mapping[str, str], *remarks: str, rest: str = "unused"
) -> str:
    """The file's name, its roles and filters, the `remarks`, and the other columns, which are `rest`."""

    def shown(name: str) -> str:
        return f"column {name}" if sheet.guessed and name.isdecimal() else name

    role_of = {name: [role for role in roles if roles[role] == name] for name in sheet.names}
    parts = [", ".join(f"{role} = {shown(name)}" for name in sheet.names for role in role_of[name])]
    if sheet.layout:
        parts.insert(0, f"read as {sheet.layout}")
    for name, values in source.where.items():
        is_id = (
            name.isdecimal()
            or fold(name).endswith(("id", "email"))
            or any(
                role.has_name(name) or fold(roles.get(role.name, "")) == fold(name)
                for role in (USER, REQUEST, ITEM)
            )
        )
        parts.append(
            f"only rows where {shown(name)} is {'as the study says' if is_id else ' or '.join(values)}"
        )
    parts += [*sheet.remarks, *remarks]
    used = {fold(name) for name in source.where}
    others = [n for n in sheet.names if not (n in roles.values() or fold(n) in used or is_index(n))]
    if others and rest:
        parts.append(f"{rest}: {some_of([shown(name) for name in others])}")
    return f"{source.label}: {'; '.join(filter(None, parts))}"


def what_counts(roles: Collection[str], threshold: float | None) -> str:
    """Which rows of a truth with these roles are relevant, in words."""
    least = "above 0" if threshold is None else f"at least {threshold:g}"
    if "grade" in roles:
        return f"relevant where the grade is {least}, with the grade as gain"
    if "weight" in roles:
        return f"relevant where the weight is {least}, all with the same gain"
    return "every row is relevant"


def is_index(name: str) -> bool:
    """Whether a column is a data frame's row numbers."""
    return name.startswith(("Unnamed: ", "__index_level_"))


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")
