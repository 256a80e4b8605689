"""The Race, Theory, Solve and Study pages."""
