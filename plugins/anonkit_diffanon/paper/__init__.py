"""The parts that the paper uses in place of the compact ones."""
