"""Labels, genes and normalisation: from a raw table to a screen."""
