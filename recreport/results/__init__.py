"""Stored results: all that passes from the analyses to the report."""

from recreport.results.claims import Claim, Direction, Test, Verdict
from recreport.results.lookup import Lookup
from recreport.results.outline import Outline, StudyOutline
from recreport.results.records import ANY, KEYS, NAN, SOME, Curve, Measure, Records, Row
from recreport.results.spreadsheets import csv_text, spreadsheet_safe, write_csv
from recreport.results.store import PrivacyChange, Results
from recreport.results.threats import Threat

__all__ = [
    "ANY",
    "KEYS",
    "NAN",
    "SOME",
    "Claim",
    "Curve",
    "Direction",
    "Lookup",
    "Measure",
    "Outline",
    "PrivacyChange",
    "Records",
    "Results",
    "Row",
    "StudyOutline",
    "Test",
    "Threat",
    "Verdict",
    "csv_text",
    "spreadsheet_safe",
    "write_csv",
]
