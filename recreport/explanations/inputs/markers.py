"""What a language model writes besides its answer, which would count as words that no review has."""

import html
import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.explanations.data import ExplainedPairs
from recreport.inputs.failed_texts import SLOT

# What stands in `<reasoning>` may be the explanation itself.
_THOUGHT = r"(?:\w+:)?think(?:ing)?[>\]▷]"
ANSWER_STARTS = (
    rf"[<\[◁]/{_THOUGHT}|\[/inst\]|<[|｜](?:assistant|end_of_thought)[|｜]>|<start_of_turn>model"
    r"|<\|end_(?:of_)?thinking\|>"
    r"|<\|(?:im_start|start_header_id)\|>assistant|<\|channel\|>final|\n\.\.\.done thinking\."
    # Decoding without the special tokens leaves the names of the roles and channels.
    r"|assistantfinal|\nassistant\n"
)
_REASONING_STARTS = (
    rf"[<◁]{_THOUGHT}|\[think\]|<\|channel\|>analysis|<\|(?:begin_of_thought|start_thinking)\|>"
)
OPENING_THOUGHTS = rf"(?is)^\s*(?:{_REASONING_STARTS}).*?(?:{ANSWER_STARTS})\s*(\S)"
"""Finished reasoning before a reply, whose first character is the group."""
_LABEL = r"(?:explanation|answer|response|assistant|output)[*\s]*:[*\s]*"
# Only an opening that speaks of the explanation itself: "Here is why you will like it:" is part of one.
_OPENING = (
    r"^(?:(?:sure|certainly|of course|absolutely|okay)[!,.]\s*)?"
    r"here(?:['’]s| is| are)\b[^:.!\n]{0,60}\bexplanations?\b[^:.!\n]{0,120}:[*\s]*"
)
_CLOSING = (
    r"\n\s*(?:let me know if|(?:i )?hope (?:this|that) helps|would you like me to"
    r"|\(?note: i(?: have|['’]ve)? (?:kept|wrote|written))\b[^\n]*$"
    r"|\((?:word count:? ?\d+(?: words)?|\d+ words)\)"
)
# "Model" or "Final answer" alone may belong to an explanation, so the transcript must begin as one.
_TRANSCRIPT = (
    r"^(?:system|user)\n.*\nmodel\n|^(?:question|thought|action):.*\nfinal answer:"
    # Llama 3 puts no line break between a turn and the name of the next role.
    r"|^(?:system|user)\n.*(?:\nassistant\n|\Sassistant\n\n)"
    # Reasoning and answer under plain headings.
    r"|^[#*\s]*(?:here is my )?(?:thought process|thinking(?: process)?|thought)[* ]*[:\n]"
    r".*(?:\n[#* ]*(?:final )?|here is my )(?:response|answer)[* ]*[:\n]\**"
)
_FORMATTING = r"p|br|b|i|u|em|strong|mark|font|small|sub|sup|code|blockquote|ul|ol|li|div|span|a|h\d"
_TAGS = rf"</?(?:{_FORMATTING}|explanation|answer)(?:\s+\w+=[^<>]*)?\s*/?>"
_ENTITY = r"&(?:[a-z]+|#\d+|#x[\da-fA-F]+);"
_ESCAPED = r"(?:\\u[\da-fA-F]{4})+"
_INVISIBLE = r"[\x{AD}\x{2060}\x{FEFF}]"
_LINK = r"\[([^\[\]\n]*)\]\((?:https?://|www\.|/)(?:[^\s()]|\([^\s()]*\))*\)"
# Only files and addresses: a list of titles may be the explanation's evidence.
_SOURCES = (
    r"(?i)\n[#* ]*(?:sources|references|citations)[*: ]*"
    r"(?:\s*\n *(?:\[\^?\d{1,2}\]:?|\d{1,2}\.|[-*]) (?:https?://\S+|\S+\.(?:txt|md|pdf|json|csv|html?)))+\s*$"
)
_LEFT_OUT = {
    "a terminal's colour codes": r"\x1b\[[0-?]*[ -/]*[@-~]",
    # Reasoning that was cut off before its end has no answer.
    "a chat model's prompt and reasoning": (
        rf"(?is)^.*(?:{ANSWER_STARTS})|(?:{_REASONING_STARTS}).*|{_TRANSCRIPT}"
    ),
    # `<unk>` stands for a word, and is not among them.
    "a decoder's markers, such as those of padding,": (
        r"(?i)<(?:bos|eos|sos|pad|/?s|end_of_turn|\|\w+\|)>|\[(?:cls|sep|pad|bos|eos)\]|<｜[^｜]+｜>"
        # llama.cpp and AutoGen end a reply so.
        r"|\[end of text\]|(?-i:\bTERMINATE\.?\s*$)"
    ),
    "tags such as '<br>'": f"(?i){_TAGS}",
    "closing lists of sources": _SOURCES,
    "citation marks such as '[1]'": r"【[\d:]+†[^】]*】|\[(?:\^|cite: ?)?\d{1,2}(?:, ?\d{1,2})?\]",
    "a chat model's opening and closing remarks": f"(?i){_OPENING}|{_CLOSING}",
    "labels such as 'Explanation:'": rf"(?i)^[#*\s]*{_LABEL}",
}
# An apostrophe or an inch mark opens no quotation, and neither does the value of a tag's attribute.
_QUOTED = re.compile(r"""(?<![^\s(\[*])(?:"[^"]{1,400}"|“[^“”]{1,400}”|‘[^‘’]{1,400}’|'[^']{1,400}')(?!\w)""")
_SURE_MARKUP = re.compile(rf"(?i)(?=</|<br){_TAGS}")
JSON_START = r"""^(?:```(?:json)?\s*)?\[?\s*\{\s*["']\w+["']\s*:"""
_PIECES = "split into pieces of words by '@@', '##' or '</w>'"
_PRINTED = "|".join(
    (
        # A constructor of any name, then bare fields, then bytes.
        r"""^[\[(]*(?:[A-Za-z_][\w.]*\([\[(\s]*)+(?:\w+=|b?"|b'|'(?:\D|\d+[^\d)]))""",
        r"""^\[?(?:\w+=\S+ )*\w+=['"\[]|^b['"]""",
        # A text beside its score. A list of texts alone adds no words.
        r"""(?s:^[\[(]+(?:['"].*['"], -?\d[^'"]*|-?\d[\d.]*, ['"].*['"])[\])]+$)""",
        # A pandas Series, then a protocol buffer.
        r"(?:\n|, )dtype: \w+$|^\w+ \{\s+\w+(?::| \{)",
    )
)
_OBJECTS = "printed Python objects"
_WITH_FIELDS = "printed objects with named fields"
_UNFILLED = "templates with a variable that was never filled in"
_UNDECODED = {
    "JSON": JSON_START,
    "a tokenizer's pieces of words": r"[Ġ▁]\pL.*[Ġ▁]\pL.*[Ġ▁]\pL",
    _PIECES: r"\pL@@ \pL|\pL ##\p{Ll}|\pL</w>",
    "a tokenizer's ids": r"^(?:\w+\()?[\[\s]*\d+(?:[,\s]+\d+){3}[\d,\s]*(?:$|\])",
    # A text that only holds a link still has spaces between its words.
    "percent-encoded, as in a URL": r"^\S*%20\S*%20\S*$",
    "RTF documents": r"^\{\\rtf\d",
    _OBJECTS: _PRINTED,
    _WITH_FIELDS: r"""(?s)^[\[(]*(?:[A-Za-z_][\w.]*\([\[(\s]*)+(?:\w+=.*)?\b\w+=['"].*\)[\])]*$""",
    "a prompt followed by its answer": rf"(?is)\b(?:write|explain|generate|you are an?)\b.*\b{_LABEL}\S",
    # Only its author knows which part of an unknown template is the answer.
    "divided by a template's tags": r"[<\[][\w:]+[>\]](?s:.*)[<\[]/[\w:]+[>\]]|\[\[ ## \w+ ## \]\]",
    _UNFILLED: SLOT,
}
# A capital, as in "Pros:", begins a heading for the reader, unless the model is speaking of its own work.
_FIELD = r"(?:[a-z_]+|Confidence|Reasoning)\**:\**\s"
_ANSWER_FIELD = r"[Ee]xplanation\**:\**\s"
_RECORDS = {
    "records with fields besides 'explanation:'": (
        rf"(?s)^(?:```ya?ml|---)?[\s*]*(?:{_ANSWER_FIELD}.*\n\**{_FIELD}|{_FIELD}.*\n\**{_ANSWER_FIELD})"
    )
}
_RUN_ON = "continued past an end marker or into another turn of a chat"
_END = r"</s>|<eos>|<end_of_turn>|<\|(?:endoftext|end_of_text|im_end|eot_id|end)\|>"
_FILLER = rf"\s|{_END}|<(?:s|bos|pad)>|<\|begin_of_text\|>"
_USER_TURN = r"<\|(?:im_start|start_header_id)\|>user|<start_of_turn>user|<\|user\|>"
# The first words may be the answer or a prompt, so neither part can be dropped unasked.
_CONTINUED = {
    _RUN_ON: (
        r'^(?:<(?:s|bos|pad)>\s*)*[^<\["“]*\pL[^<\["“]*'
        rf"(?:(?:{_END})(?:{_FILLER})*(?:\pL|{_USER_TURN})|[.!?]assistant\n|\nuser\n"
        r"|\nHuman: |\n(?:User|USER): (?s:.*)\n(?:Assistant|ASSISTANT|AI):)"
    )
}
_LEAST_UNDECODED = 0.5
_LEAST_OF_KIND = {
    _PIECES: 0.1,
    "JSON": 0.01,
    _OBJECTS: 0.01,
    _WITH_FIELDS: 0.0,
    _UNFILLED: 0.05,
    _RUN_ON: 0.01,
}
"""These tokenizers split only the rare words. Prose hardly ever looks printed, and a few printouts can
decide a paired test."""


def without_markers(pairs: ExplainedPairs) -> ExplainedPairs:
    """Return the pairs with only the answers in their texts, and stop where those are still wrapped."""
    readings = list(pairs.readings)

    def cleaned(texts: pa.Array | None, owner: str) -> tuple[pa.Array | None, Counter[str]]:
        if texts is None:
            return None, Counter()
        texts, trimmed = _unescaped(texts), np.zeros(len(texts), bool)
        _refuse_undecoded(texts, owner, _RECORDS)
        # A transcript that begins with its prompt has its answer in the last turn.
        _refuse_undecoded(pc.replace_substring_regex(texts, f"(?is){_TRANSCRIPT}", ""), owner, _CONTINUED)
        for what, pattern in {"the addresses of links": _LINK, **_LEFT_OUT}.items():
            shorter = _unlinked(texts) if pattern == _LINK else _without(texts, pattern)
            if (changed := np.asarray(pc.not_equal(shorter, texts).fill_null(False))).any():
                readings.append(f"{what} are left out of {changed.sum():,} of {owner}")
            texts, trimmed = shorter, trimmed | changed
        _refuse_undecoded(texts, owner, _UNDECODED)
        return texts, Counter(trimmed_texts=int(trimmed.sum()))

    systems = {}
    for name, own in pairs.systems.items():
        text, audit = cleaned(own.text, f"{name}'s texts")
        systems[name] = replace(own, text=text, audit=own.audit + audit)
    reference, _ = cleaned(pairs.reference, "the references")
    return replace(pairs, systems=systems, reference=reference, readings=readings)


def _without(texts: pa.Array, pattern: str) -> pa.Array:
    """The texts without the pattern's matches, except where those are quoted."""
    matches = pc.match_substring_regex(texts, pattern).fill_null(False)
    if not pc.any(matches).as_py():
        return texts
    found = texts.filter(matches)
    shorter = pc.utf8_trim_whitespace(pc.replace_substring_regex(found, pattern, " "))
    # Only the few texts with quotation marks need to be looked at one by one.
    quoting = pc.match_substring_regex(found, r"""(?:^|[\s(\[*])["“‘']""")
    careful = [_outside_quotes(text, pattern) for text in found.filter(quoting).to_pylist()]
    shorter = pc.replace_with_mask(shorter, quoting, pa.array(careful, texts.type))
    return pc.replace_with_mask(texts, matches, shorter)


def _unlinked(texts: pa.Array) -> pa.Array:
    """Of a Markdown link a reader sees only the words, and of a picture or a cited source none."""
    # A model that searches the web cites each site by its domain, in brackets.
    site = r"\[[\w-]+(?:\.[\w-]+)+\]\(https?://[^\s()]*\)"
    texts = pc.replace_substring_regex(texts, rf" ?\({site}(?:, {site})*\)", "")
    texts = pc.replace_substring_regex(texts, rf"\[\d{{1,2}}\]\(https?://[^\s()]*\)|!{_LINK}", "")
    return pc.replace_substring_regex(texts, _LINK, r"\1")


def _outside_quotes(text: str, pattern: str) -> str:
    def hidden(quoted: re.Match[str]) -> str:
        # Marks around the whole text quote no one, and a line break or a closing tag is never a word.
        is_open = quoted[0] == text.strip() or _SURE_MARKUP.search(quoted[0])
        return quoted[0] if is_open else "_" * len(quoted[0])

    cuts = [at for match in re.finditer(pattern, _QUOTED.sub(hidden, text)) for at in match.span()]
    kept = zip([0, *cuts[1::2]], [*cuts[::2], len(text)], strict=True)
    return " ".join(text[start:end] for start, end in kept).strip() if cuts else text


def _unescaped(texts: pa.Array) -> pa.Array:
    """An escaped line break would join its `n` to the next word, and `&amp;` or `\\u2019` would be a word."""
    texts = pc.replace_substring_regex(texts, r"(?:\\r)?\\n", "\n")
    # A soft hyphen or a word joiner cannot be seen, but would split its word.
    texts = pc.replace_substring_regex(texts, f"{_INVISIBLE}|&shy;", "")
    # Excel spells a carriage return or a tab so, and many of its readers pass that on.
    texts = pc.replace_substring_regex(texts, r"_x000[9A-D]_", "\n")
    if not pc.any(pc.match_substring_regex(texts, f"{_ENTITY}|{_ESCAPED}")).as_py():
        return texts
    plain = (text and html.unescape(re.sub(_ESCAPED, _characters, text)) for text in texts.to_pylist())
    return pa.array(plain, texts.type)


def _characters(escapes: re.Match[str]) -> str:
    # Half of an emoji's pair of escapes is no character.
    return str(json.loads(f'"{escapes[0]}"')).encode(errors="replace").decode()


def _refuse_undecoded(texts: pa.Array, owner: str, signs: dict[str, str]) -> None:
    for what, pattern in signs.items():
        found = texts.filter(pc.match_substring_regex(texts, pattern))
        least = _LEAST_OF_KIND.get(what, _LEAST_UNDECODED) * (len(texts) - texts.null_count)
        if len(found) >= max(1, least):
            raise UserError(
                f"Some of {owner} are {what}, which would be scored as words: {len(found):,} in all, "
                f"such as {found[0].as_py()[:30]!r}. Save what a reader would see. "
                "To score them as they are, set `tokenizer: whitespace` under `explanation-options`."
            )
