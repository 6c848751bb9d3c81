"""Online experiments' part in gathering evidence."""

from recreport.study import Study


def owns_measure(study: Study, name: str) -> bool:
    return name.startswith("online:")


def setting_of_measure(name: str) -> str | None:
    return "online" if name.startswith("online:") else None
