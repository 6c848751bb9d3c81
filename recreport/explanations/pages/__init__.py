"""What the sections on explanations say and show, each beside the facts that its analysis returns."""
