"""User studies' part in gathering evidence."""

from recreport.study import Study


def owns_measure(study: Study, name: str) -> bool:
    return name.startswith(("rating:", "vote:", "preference:", "ideal:"))
