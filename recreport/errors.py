"""The one error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches

DEBUG_VARIABLE = "RECREPORT_DEBUG"


class UserError(ValueError):
    """A fault in the user's input or set-up. Its message names the cause and is shown with no traceback."""


def nearest(typed: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest valid choice, or lists the choices when none is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(typed.casefold(), by_folded, cutoff=0.5):
        # A label that was spelt out, such as gender=female for gender=F.
        abbreviated = [choice for choice in close if "=" in choice and typed.casefold().startswith(choice)]
        return f"Did you mean '{by_folded[(abbreviated or close)[0]]}'?"
    names = list(by_folded.values())
    return f"Choose from: {', '.join(names[:20]) or 'nothing'}{', …' if len(names) > 20 else '.'}"
