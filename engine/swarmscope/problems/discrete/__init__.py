"""Problems over bits, integers and permutations."""
