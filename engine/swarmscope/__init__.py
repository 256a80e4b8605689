"""SwarmScope: optimisation by sampling."""
