"""Sections on the explanations that systems give: quantitative measures and case studies."""
