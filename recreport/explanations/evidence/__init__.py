"""From a study's explanations to observations of their text, their reach and their faithfulness."""
