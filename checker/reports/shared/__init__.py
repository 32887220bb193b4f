"""The parts that several report formats are built from."""
