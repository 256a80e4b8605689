"""The SwarmScope window."""
