"""Files to a raw table, and results to and from a folder."""
