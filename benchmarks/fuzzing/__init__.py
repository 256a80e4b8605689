"""The inputs and the judges of `fuzz.py`. The tests run a short seeded part of each."""
