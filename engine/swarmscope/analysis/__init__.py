"""The Gibbs target, and how far a swarm is from it."""
