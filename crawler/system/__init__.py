"""Operating-system interfaces: processes, signals, the terminal and output files."""
