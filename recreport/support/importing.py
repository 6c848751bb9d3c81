"""Load large libraries sooner, in a process that is ours to tune."""

import gc
from importlib import import_module


def preload(*modules: str) -> None:
    """Import these modules, and spare the garbage collector from ever searching them."""
    gc.disable()
    try:
        for module in modules:
            import_module(module)
    finally:
        gc.freeze()
        gc.enable()
