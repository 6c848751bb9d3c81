"""What a language model writes besides its answer, which would count as words that no review has."""

import html
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.explanations.data import ExplainedPairs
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
ANSWER_STARTS = (
    r"</think(?:ing)?>|\[/inst\]|<\|assistant\|>|<start_of_turn>model"
    r"|<\|(?:im_start|start_header_id)\|>assistant"
)
_LABEL = r"(?:explanation|answer|response|assistant|output)[*\s]*:[*\s]*"
# Only an opening that speaks of the explanation itself: "Here is why you will like it:" is part of one.
_OPENING = (
    r"^(?:(?:sure|certainly|of course|absolutely|okay)[!,.]\s*)?"
    r"here(?:['’]s| is| are)\b[^:.!\n]{0,60}\bexplanations?\b[^:.!\n]{0,120}:[*\s]*"
)
_CLOSING = r"\n\s*(?:let me know if|(?:i )?hope (?:this|that) helps|would you like me to)\b[^\n]*$"
_TAGS = r"</?(?:p|br|b|i|em|strong|ul|ol|li|div|span|a|h\d|explanation|answer)(?:\s+\w+=[^<>]*)?\s*/?>"
_ENTITY = r"&(?:[a-z]+|#\d+|#x[\da-fA-F]+);"
_LEFT_OUT = {
    # Reasoning that was cut off before its end has no answer.
    "a chat model's prompt and reasoning": rf"(?is)^.*(?:{ANSWER_STARTS})|<think(?:ing)?>.*",
    # `<unk>` stands for a word, and is not among them.
    "a decoder's markers, such as those of padding,": (
        r"(?i)<(?:bos|eos|sos|pad|/?s|end_of_turn|\|\w+\|)>|\[(?:cls|sep|pad|bos|eos)\]"
    ),
    "tags such as '<br>'": f"(?i){_TAGS}",
    "a chat model's opening and closing remarks": f"(?i){_OPENING}|{_CLOSING}",
    "labels such as 'Explanation:'": rf"(?i)^[#*\s]*{_LABEL}",
}
_UNDECODED = {
    "JSON": r"""^(?:```(?:json)?\s*)?\[?\s*\{\s*["']\w+["']\s*:""",
    "a tokenizer's pieces of words": r"[Ġ▁]\pL.*[Ġ▁]\pL.*[Ġ▁]\pL",
    "a tokenizer's ids": r"^(?:\w+\()?[\[\s]*\d+(?:[,\s]+\d+){3}[\d,\s]*(?:$|\])",
    "printed Python objects": r"""^\[?(?:\w+\()*\w+=['"\[]|^b['"]""",
    "a prompt followed by its answer": rf"(?is)\b(?:write|explain|generate|you are an?)\b.*\b{_LABEL}\S",
}
_LEAST_UNDECODED = 0.5


def without_markers(pairs: ExplainedPairs) -> ExplainedPairs:
    """Return the pairs with only the answers in their texts, and stop where those are still wrapped."""
    readings = list(pairs.readings)

    def cleaned(texts: pa.Array | None, owner: str) -> pa.Array | None:
        if texts is None:
            return None
        texts = _unescaped(texts)
        for what, pattern in _LEFT_OUT.items():
            if pc.any(pc.match_substring_regex(texts, pattern)).as_py():
                readings.append(f"{what} are left out of {owner}")
                texts = pc.utf8_trim_whitespace(pc.replace_substring_regex(texts, pattern, " "))
        _refuse_undecoded(texts, owner)
        return texts

    systems = {
        name: replace(own, text=cleaned(own.text, f"{name}'s texts")) for name, own in pairs.systems.items()
    }
    reference = cleaned(pairs.reference, "the references")
    return replace(pairs, systems=systems, reference=reference, readings=readings)


def _unescaped(texts: pa.Array) -> pa.Array:
    """An escaped line break would join its `n` to the next word, and `&amp;` would be a word."""
    texts = pc.replace_substring_regex(texts, r"(?:\\r)?\\n", "\n")
    if not pc.any(pc.match_substring_regex(texts, _ENTITY)).as_py():
        return texts
    return pa.array([text and html.unescape(text) for text in texts.to_pylist()], texts.type)


def _refuse_undecoded(texts: pa.Array, owner: str) -> None:
    for what, pattern in _UNDECODED.items():
        if (pc.mean(pc.match_substring_regex(texts, pattern)).as_py() or 0) >= _LEAST_UNDECODED:
            raise UserError(
                f"Many of {owner} are {what}, which would be scored as words. Save what a reader would see. "
                "To score them as they are, set `tokenizer: whitespace` under `explanation-options`."
            )
