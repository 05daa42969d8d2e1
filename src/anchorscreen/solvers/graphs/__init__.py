"""Causal graphs from a Gram matrix, and the effects that a graph implies."""
