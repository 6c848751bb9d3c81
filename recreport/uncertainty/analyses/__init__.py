"""Whether findings survive. Each source makes `Scenarios`, and `claims.add_source` weighs them all alike."""
