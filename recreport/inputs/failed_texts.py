"""What a program leaves where it failed to write a text."""

from recreport.inputs.words import MISSING

# The verbs keep out a reviewer's "I can't recommend it enough" and "I can't help but smile".
_REFUSAL = (
    r"(?:(?:i['’]m |i am )?sorry|i apologi[sz]e|as an ai[\w ]*)?[,.\s]*(?:but )?"
    r"i(?: can['’]?t| cannot|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:(?:help|assist|comply)(?: you)? with (?:that|this)|fulfill? (?:that|this|your) request"
    r"|(?:provide|generate|write) (?:an?|that|this) (?:explanation|recommendation))"
)
ERROR = (
    r"^(?i:\[?error\]?)$|^(?i:error(?: code)?: |\[error\])"
    r"|^[\w.]+(?:Error|Exception)[:(]|^Traceback \(most recent"
    rf"|^(?i:{_REFUSAL})"
)
NO_TEXT = f"(?i:{MISSING})|{ERROR}"
"""What a program writes in place of a text that it does not have."""
SLOT = r"\{\{ ?[a-zA-Z_][\w.]+ ?\}\}|\$?\{[a-z_][\w.]+\}"
"""A template's variable that was never filled in."""
