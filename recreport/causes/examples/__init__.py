"""A page of real users' lists. It holds personal data, so it is made only on request."""

from recreport.causes.examples.page import Examples, examples

__all__ = ["Examples", "examples"]
