"""Public benchmarks, on their authors' splits and under their conventions."""
