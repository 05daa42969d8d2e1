"""A validation from its settings to its results. `validate` and the rules both call this."""
