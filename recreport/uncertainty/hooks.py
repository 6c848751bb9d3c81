"""Uncertainty's part in gathering evidence."""

from recreport.uncertainty.feasibility import check_uncertainty

check = check_uncertainty
