"""Load large libraries sooner, in a process that is ours to tune."""

import gc
from importlib import import_module

# matplotlib and Jinja make many small objects. At Python's usual 700, collecting takes an eighth of the time.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def preload(*modules: str) -> None:
    """Import these modules, and spare the garbage collector from ever searching them."""
    gc.disable()
    try:
        for module in modules:
            import_module(module)
    finally:
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
