"""What needs both raters and the systems' explanations: sheets, ideal explanations and validity."""
