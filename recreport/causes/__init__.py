"""Why a result changed, and examples of who it happened to."""
