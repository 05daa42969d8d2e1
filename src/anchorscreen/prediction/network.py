"""The strongest predicted and measured effects as one graph, for Cytoscape or Gephi."""

import re
from typing import Any

import networkx
import pandas as pd

MOST_EDGES = 5000  # of each kind
_NOT_IN_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def network(predicted: pd.DataFrame, measured: pd.DataFrame, note: str) -> networkx.DiGraph:
    """Both have the strongest pairs first. Each edge's `kind` says which it came from."""
    graph = networkx.DiGraph(note=_legible(note))
    for kind, table in (("predicted", predicted), ("measured", measured)):
        table = table.head(MOST_EDGES)
        text = {name: column.map(_legible) for name, column in table.select_dtypes(object).items()}
        rows = table.assign(kind=kind, **text).to_numpy(object, na_value="").tolist()
        titles = [*table.columns, "kind"]
        for row in rows:
            known = {key: value for key, value in zip(titles, row, strict=True) if value != ""}
            graph.add_edge(known.pop("cause"), known.pop("response"), **known)
    networkx.set_node_attributes(graph, {gene: gene for gene in graph}, "name")
    return graph


def _legible(value: Any) -> Any:
    """XML cannot hold control characters, so they are spelt out, as in `\\x1b`."""
    return _NOT_IN_XML.sub(lambda c: ascii(c[0])[1:-1], value) if isinstance(value, str) else value
