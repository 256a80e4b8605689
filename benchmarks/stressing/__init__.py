"""The parts of benchmarks/stress.py. The tests share them."""
