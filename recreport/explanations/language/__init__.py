"""Pretrained language models, for the measures that notice meaning.

Only `running` imports torch and transformers, and it is loaded only when some score is not in the cache.
"""
