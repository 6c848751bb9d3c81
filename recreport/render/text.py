"""Keep users' text as text in each language that a report is written in."""

import html
import re
import string
from collections.abc import Iterable

_CONTROL = re.compile(r"[\x00-\x1f\x7f\u2028\u2029]")
_WORD = re.compile(r"[^\W_]+[\W_]*|[\W_]+")
# The name of a derived group, such as "least active quarter", already says what it is grouped by.
_RANKED = re.compile(r".* (active|mainstream) (half|third|quarter|\d+%)")
_TIERS = {"popularity=head": "of high", "popularity=torso": "of middling", "popularity=tail": "of low"}
_NOUNS = {"mainstream": "mainstream taste"}
# Quarto finds shortcodes and fences even after backslashes; a span around their characters stops that.
_MARKDOWN = {ord(c): f"[\\{c}]{{}}" if c in "{}:" else f"\\{c}" for c in string.punctuation}
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*-"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\ensuremath{<}",
        ">": r"\ensuremath{>}",
        "|": r"\ensuremath{|}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "−": r"\ensuremath{-}",
        "–": "--",
        "∞": r"\ensuremath{\infty}",
        "±": r"\ensuremath{\pm}",
        "×": r"\ensuremath{\times}",
        "≥": r"\ensuremath{\geq}",
        "≤": r"\ensuremath{\leq}",
        "→": r"\ensuremath{\rightarrow}",
        "↑": r"\ensuremath{\uparrow}",
        "↓": r"\ensuremath{\downarrow}",
        "√": r"\ensuremath{\surd}",
        "†": r"\ensuremath{\dagger}",
        "○": r"\ensuremath{\circ}",
        "✓": r"\ensuremath{\surd}",
        "✗": r"\ensuremath{\times}",
        "⅔": "2/3",
        "▲": r"\rectriangle{}",
    }
    | {
        letter: rf"\ensuremath{{\{name}}}"
        for letter, name in zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)
    }
    | {
        raised: rf"\ensuremath{{{{}}^{{{plain}}}}}"
        for raised, plain in zip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", strict=True)
    }
    # TeX has no symbols for the Greek letters that look like Latin ones.
    | dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True))
)


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def markdown(text: str) -> str:
    return one_line(text).translate(_MARKDOWN)


def github_markdown(text: str) -> str:
    """A backslash stops markup; only a zero-width space stops a mention, an issue's link or a web link."""
    text = re.sub(r"[\\`*_\[\]<>|&~$]|^[-+#](?=[ #])", r"\\\g<0>", one_line(text))
    return re.sub(r"(?<!\w)@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.)", r"\g<0>&#8203;", text)


def html_text(text: str) -> str:
    """Safe in elements and quoted attributes, and from shortcodes, which Quarto also runs in raw HTML."""
    return html.escape(one_line(text)).replace("{", "&#123;").replace("`", "&#96;")


def typst_string(text: str) -> str:
    return '"' + re.sub(r'[\\"{`]', lambda found: f"\\u{{{ord(found[0]):x}}}", one_line(text)) + '"'


def latex(text: str) -> str:
    """For pdflatex, which stops at most characters past Latin ones: these are named by code point."""
    escaped = one_line(text).translate(_LATEX)
    return re.sub(r"[^\x00-\u017f‘’“”…—]", lambda found: f"\\recchar{{{ord(found[0]):04X}}}", escaped)


def shorten(text: str, width: int) -> str:
    """Cut from the middle, since generated names tend to differ at their ends."""
    keep = width - 1
    return text if len(text) <= width else f"{text[: keep - keep // 3]}…{text[-(keep // 3) :]}"


def shorten_apart(names: Iterable[str], width: int) -> list[str]:
    """Names of at most `width` characters. Of those that begin alike, what they share is cut first."""
    split = [_WORD.findall(one_line(name)) for name in names]
    families: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    for words in split:
        families.setdefault(tuple(words[:1]), set()).add(tuple(words))

    def cut(words: list[str]) -> str:
        family = families[tuple(words[:1])]
        if len(family) == 1 or all(len("".join(member)) <= width for member in family):
            return shorten("".join(words), width)

        def is_shared(at: int) -> bool:
            ends = at, at - len(words)
            return any(all(member[end:][:1] == (words[at],) for member in family) for end in ends)

        kept = (
            "…" if is_shared(at) and len("".join(words[: at + 1])) > width // 2 else word
            for at, word in enumerate(words)
        )
        whole = re.sub(r"[\s_(]*…+", "…", "".join(kept))
        opening, cut_at, rest = whole.partition("…")
        if len(whole) > width and rest:
            whole = opening[: width // 4] + cut_at + rest
        return shorten(whole, width)

    return [cut(words) for words in split]


def listing(names: Iterable[str], most: int | None = 4, conjunction: str = "and") -> str:
    """'A, B and C', or past `most` names, 'A, B, C and 5 others'."""
    names = list(names)
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: float, singular: str, plural: str | None = None) -> str:
    return f"{number:,.0f} {singular if number == 1 else plural or singular + 's'}"


def conditions_of(group: str) -> list[tuple[str, str]]:
    """Attributes and their values. The pool of an intersection, 'gender & age=other', is one such pair."""
    parts = [group] if " & " in group.partition("=")[0] else re.split(r" & (?=[^=&]+=)", group)
    return [(part.partition("=")[0], part.partition("=")[2]) for part in parts]


def group_name(group: str) -> str:
    """'gender: F, age: 25', from the label 'gender=F & age=25'."""
    return ", ".join(
        value if _RANKED.fullmatch(value) else ": ".join(filter(None, [name, value]))
        for name, value in conditions_of(group)
    )


def grouping_and_level(group: str) -> tuple[str, str]:
    """('gender & age', 'F, 25'), from the same label."""
    attributes, values = zip(*conditions_of(group), strict=True)
    return " & ".join(attributes), ", ".join(values)


def whose(group: str) -> str:
    """'whose gender is F and age is 25', from the same label."""
    if group in _TIERS:
        return f"{_TIERS[group]} popularity"
    conditions = conditions_of(group)
    if " & " in (names := conditions[0][0]):
        return f"in the pooled small groups of {listing(names.split(' & '))}"
    ranked = [f"the {value}" for _, value in conditions if _RANKED.fullmatch(value)]
    plain = [
        f"{_NOUNS.get(name, name)} is {value}" for name, value in conditions if not _RANKED.fullmatch(value)
    ]
    return " ".join([f"in {listing(ranked)}"] * bool(ranked) + [f"whose {listing(plain)}"] * bool(plain))


def short_citation(reference: str) -> str:
    """'Moffat and Zobel 2008', from a reference that begins 'Alistair Moffat and Justin Zobel. 2008.'"""
    if not (found := re.match(r"(.+?)\. (\d{4})\.", reference)):
        return reference
    surnames = [author.split()[-1] for author in re.split(", | and ", found[1])]
    return f"{' and '.join(surnames) if len(surnames) < 3 else surnames[0] + ' et al.'} {found[2]}"
