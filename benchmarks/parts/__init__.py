"""The parts of everything.py. Each yields rows of a time beside the time that it is held to."""
