"""The known metrics, and how their names are read."""

import re

from recreport.errors import UserError, nearest
from recreport.metrics.built_in import BUILT_IN
from recreport.metrics.record import Choice, Definition, Metric, Number, Value

_LARGEST_CUTOFF = 10**9
_FORM = re.compile(
    r"(?P<name>[^()@]+)(\((?P<before>[^()]*)\))?(@(?P<cutoff>[^()@]*))?(\((?P<after>[^()]*)\))?"
)
_TREC_CUTOFF = re.compile(r"(?P<name>.+)[_.](?P<cutoff>\d+)")
_OF_EXPOSURE = {"eel", "eed", "eer", "gini", "coverage", "entropy", "novelty", "popularity", "diversity"}

_by_spelling: dict[str, Definition] = {}


def _folded(name: str) -> str:
    return re.sub(r"[-_]", "", name.casefold())


def register(definition: Definition) -> None:
    """Make a metric known by its name and aliases. Registering one's own name again replaces it."""
    spellings = [_folded(name) for name in (definition.name, *definition.aliases)]
    for spelling in spellings:
        known = _by_spelling.get(spelling)
        if known is not None and (known in BUILT_IN or known.name != definition.name):
            raise UserError(f"The metric name '{spelling}' is taken by '{known.name}'.")
    _by_spelling.update(dict.fromkeys(spellings, definition))


def definitions() -> list[Definition]:
    return list({definition.name: definition for definition in _by_spelling.values()}.values())


def parse_metric(text: str, *, patience: float, cutoff: int | None = None) -> Metric:
    """Read `name(parameters)@cutoff`. `patience` and `cutoff` apply where the text gives none."""
    try:
        return _parse("".join(text.casefold().split()), patience, cutoff)
    except UserError as error:
        raise UserError(f"Metric '{text}': {error}") from None


def _parse(text: str, patience: float, cutoff: int | None) -> Metric:
    # ranx's rbp.80 gives the patience, where trec_eval's P.10 gives the cutoff.
    form = _FORM.fullmatch(re.sub(r"^rbp\.(\d+)", r"rbp(0.\1)", text))
    if form is None:
        raise UserError("write it as name(parameters)@cutoff, such as ndcg(gain=binary)@10.")
    name, typed_cutoff = form["name"], form["cutoff"]
    if typed_cutoff is None and _folded(name) not in _by_spelling and (trec := _TREC_CUTOFF.fullmatch(name)):
        name, typed_cutoff = trec["name"], trec["cutoff"]
    definition = _by_spelling.get(_folded(name))
    if definition is None and _folded(name) in _OF_EXPOSURE:
        raise UserError(
            "this is no ranking metric, so leave it out. A report's exposure sections compute it unasked."
        )
    if definition is None:
        raise UserError(f"no such metric. {nearest(name, _by_spelling)}")
    if typed_cutoff is not None:
        if not typed_cutoff.isdecimal() or not 0 < float(typed_cutoff) <= _LARGEST_CUTOFF:
            raise UserError(f"the cutoff must be a whole number from 1 to {_LARGEST_CUTOFF:,}.")
        cutoff = int(typed_cutoff)

    settings: dict[str, Value] = {}
    for argument in filter(None, f"{form['before'] or ''},{form['after'] or ''}".split(",")):
        key, _, value = argument.rpartition("=")
        parameter = _parameter(definition, key, value)
        if parameter.name in settings:
            raise UserError(f"{parameter.name} is given twice.")
        settings[parameter.name] = parameter.read(value)
    defaults = {p.name: patience if p.name == "patience" else p.default for p in definition.parameters}
    return Metric(definition, defaults | settings, cutoff)


def _parameter(definition: Definition, key: str, value: str) -> Choice | Number:
    """The parameter that a key names. A bare value goes to the one that offers it, or else to the first."""
    parameters = definition.parameters
    if not parameters:
        raise UserError(f"{definition.name} takes no parameters. A cutoff is written {definition.name}@10.")
    if not key:
        return next((p for p in parameters if isinstance(p, Choice) and value in p.options), parameters[0])
    for parameter in parameters:
        if _folded(parameter.name) == _folded(key):
            return parameter
    raise UserError(f"no parameter '{key}'. {nearest(key, (p.name for p in parameters))}")


for _definition in BUILT_IN:
    register(_definition)
