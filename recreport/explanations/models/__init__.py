"""Make explanations, and test them by asking a model again."""
