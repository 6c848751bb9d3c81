"""The words that mark a row as no real user's, for every reader and check.

Each pattern matches a whole name or value once it is folded. Add a new word to one of the first groups.
"""

import re

_STAFF = "employee|staff|dogfood(er|ing)?"
_ROBOTS = "bot|robot|crawler|spider|scraper"
_TESTERS = "qa|tester|loadtest|e2e|synthetic|staging|sandbox"
_FORCED = "forced|overrid(e|den)|(allow|white)list(ed)?"
_PREVIEW = "(survey)?preview|surveytest"
# These have innocent meanings too, such as the test arm, an internal link or a song's preview.
_VAGUE = f"test|internal|demo|{_PREVIEW}"
# Only in a survey are these no ordinary people. A shop's users may well be authors.
_TEAM = "(co)?author|researcher|experimenter|(lab|team)member"
_WHOSE = "(user|account|customer|traffic)"
_SURE = f"{_STAFF}|{_ROBOTS}|{_TESTERS}"

NO_CUSTOMER = re.compile(
    f"(user)?(is|was)?(suspected|likely)?({_STAFF}|{_ROBOTS})({_WHOSE}|flag)?"
    f"|(user)?is({_SURE}|{_VAGUE})|(is)?({_TESTERS}|{_VAGUE})({_WHOSE}|flag)|(is)?(test|preview|qa)mode"
)
"""The name of a column of yes and no, such as `is_bot`."""
GENUINE = re.compile("(is)?livemode|is(prod(uction)?|human|real(user|customer))")
"""The same where it is a no that marks the row. `is_live` may describe a broadcast."""
FORCED = re.compile(f"(is|was)({_FORCED})|(is|was)?({_FORCED}|force)(assignment|variant|variation|arm)")
"""The same for users who were put in an arm by hand."""
DEBUGGING = re.compile("(params|config)?(is)?(debug(run|mode)?|dryrun|smoketest|fastdevrun)")
DELETED = re.compile("(fivetran|is|ab|abcdc|sdc)?deleted(?P<when>at|on)?")

KIND = re.compile("env|environment|(traffic|account|user|customer|visitor)type")
"""The name of a column whose values may be an `OTHER_KIND`."""
OTHER_KIND = re.compile(f"({_SURE}|{_VAGUE}|dev(elopment)?){_WHOSE}?")
HOW_ASSIGNED = re.compile("(assignment|allocation|bucketing)(reason|source|type|method)")
"""The name of a column whose values may say `BY_HAND`."""
BY_HAND = re.compile(f"{_FORCED}|force|manual")
# One arm alone may well offer a preview, a demo or a chat bot.
OUTSIDER = re.compile(f"(?!(preview|demo|bot)$)({_SURE}|{_FORCED}|{_VAGUE}){_WHOSE}?")
"""A value, or the name of a flag, that is suspect under any heading once its rows are mostly in one arm."""

# `dev` and `internal` also begin the ids of devices and of ordinary customers.
TESTER_ID = rf"(?i)^((test|{_SURE})[-_. ]?)+(user|account)?[-_. ]?\d{{0,4}}$"
"""This matches ids as they are written."""

INSIDER = re.compile(f"{_STAFF}|internal|{_TEAM}")
"""A rater whose answers are real, but who may know what the study hopes for."""
PREVIEW = re.compile(_PREVIEW)
MACHINE = re.compile(f"{_ROBOTS}|synthetic|simulated|(llm|ai|model)(judge)?|eval|code|auto(mated)?")
"""A kind of rater."""
LANGUAGE_MODEL = re.compile(
    r"([\w-]+[/:])?((chat)?gpt[-_ ]?[3-9].*|chatgpt|llm([-_ ]?judge)?[-_ ]?\d*"
    r"|(claude|gemini|gemma|(meta-)?llama|mi[sx]tral|qwen[\d.]*|deepseek)"
    r"[-_ ](\d(\D.*)?|\d+b.*|(opus|sonnet|haiku|pro|flash|large|chat|[rv]\d)\b.*))"
)
"""This matches raters' ids in lower case. A bare `claude` or `gemma` is a person."""
# A preview keeps the placeholder that the recruiting platform would have filled in.
TRIAL_RATER = re.compile(rf"(test(ing)?|{_PREVIEW}|debug)[\s_-]?\d*|\$?\{{.*\}}|assignment_id_not_available")
"""This matches raters' ids in lower case."""
