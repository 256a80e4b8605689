"""A portfolio of searches, and the verified local minima that they end in."""
