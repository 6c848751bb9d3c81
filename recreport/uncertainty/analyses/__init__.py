"""Whether findings survive. Each source makes `Variations`, which `headlines.add_source` weighs alike."""
