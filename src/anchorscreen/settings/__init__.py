"""Each setting once, with its default and description. Flags and docs follow."""
