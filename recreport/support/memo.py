"""Remember what was derived from a large, unhashable object for as long as that object lives."""

import threading
import weakref
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def per_object(function: Function) -> Function:
    """Cache by the first argument's identity and the other arguments' values.

    A result that refers to that first argument would keep it alive for ever.
    """
    results: dict[int, dict[tuple[Any, ...], Any]] = {}
    lock = threading.RLock()

    @wraps(function)
    def remembered(owner: Any, *arguments: Any) -> Any:
        with lock:
            if id(owner) not in results:
                results[id(owner)] = {}
                weakref.finalize(owner, results.pop, id(owner), None)
            known = results[id(owner)]
            if arguments not in known:
                known[arguments] = function(owner, *arguments)
            return known[arguments]

    return cast(Function, remembered)
