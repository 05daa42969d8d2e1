"""The parts of the ensemble."""
