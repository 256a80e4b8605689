"""Examples and artwork that ship with SwarmScope."""
