"""Automatic measures of explanations: their text and features, their reach into lists, and faithfulness.

`inputs` reads explanations, and `models` makes or tests them by asking a model. `measures` scores them, and
asks the pretrained models in `language` about their meaning. `evidence` lines the scores up as observations.
`analyses`, `pages` and `figures` give the sections.
"""
