"""A structural model, and screens simulated from it."""
