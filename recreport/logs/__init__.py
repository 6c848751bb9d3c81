"""Evaluation from an impression log, corrected for what was shown and where."""
