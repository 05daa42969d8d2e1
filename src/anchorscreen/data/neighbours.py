"""Which genes lie side by side, where a deletion can disturb the other gene or its probe."""

import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
from xopen import xopen

from anchorscreen.data.genes import lookup_key
from anchorscreen.errors import InputError, some
from anchorscreen.io.conventions import column_key
from anchorscreen.io.formats.dispatch import reading_file

_ORF = r"^Y([A-P])([LR])(\d{3})[WC](?:-[A-Z])?$"
_COLUMNS = {
    "chromosome": ("chromosome", "chr", "chrom", "seqname", "seqnames", "chromosome_name"),
    "start": ("start", "start_position", "gene_start", "chromstart"),
}
# `var` lists only measured genes, so the next in it may be far away.
_FARTHEST = 1_000_000


def neighbour_pairs(var: pd.DataFrame, coordinates: str | None, window: int) -> np.ndarray | None:
    """Pairs of gene numbers, in both orders, or None where no positions are known."""
    places = _from_file(var, Path(coordinates)) if coordinates else _from_var(var)
    if places is None:
        places = _from_orf_names(var.index)
    if places is None:
        return None
    places = places.assign(gene=np.arange(len(var))).dropna().astype({"place": int})
    shifted = [places.assign(place=places["place"] + step) for step in range(-window, window + 1)]
    pairs = places.merge(pd.concat(shifted), on=["chromosome", "place"])
    near = (pairs["start_x"] - pairs["start_y"]).abs() <= _FARTHEST
    return pairs.loc[near & (pairs["gene_x"] != pairs["gene_y"]), ["gene_x", "gene_y"]].to_numpy()


def _from_orf_names(genes: pd.Index) -> pd.DataFrame | None:
    """ORFs are numbered outwards from the centromere, and `-A` lies beside its number."""
    parts = genes.str.upper().str.extract(_ORF)
    if parts[0].notna().mean() < 0.5:
        return None
    number = parts[2].astype(float)
    place = number.where(parts[1] == "R", 1 - number)
    return pd.DataFrame({"chromosome": parts[0], "place": place, "start": 0})


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(place=table.groupby("chromosome")["start"].rank(method="dense"))


def _from_var(var: pd.DataFrame) -> pd.DataFrame | None:
    keys = {column_key(name): name for name in var}
    found = {
        part: next((keys[k] for k in usual if k in keys), None) for part, usual in _COLUMNS.items()
    }
    if None in found.values():
        return None
    start = pd.to_numeric(var[found["start"]].astype(object), errors="coerce")
    return _ranked(
        pd.DataFrame({"chromosome": var[found["chromosome"]].astype(object), "start": start})
    )


def _from_file(var: pd.DataFrame, path: Path) -> pd.DataFrame:
    with reading_file(path), xopen(path, "rt", encoding="utf-8-sig", threads=0) as file:
        rows = (line.rstrip("\r\n").split("\t") for line in file if not line.startswith("#"))
        if ".bed" in map(str.lower, path.suffixes):
            # R quotes names and writes 1e+05. A header has no number.
            cells = ([cell.strip('" ') for cell in row] for row in rows if len(row) > 3)
            genes = [(r[0], int(float(r[1])), [r[3]]) for r in cells if r[1][:1].isdigit()]
        else:
            genes = [
                (r[0], int(r[3]), _gff_names(r[8]))
                for r in rows
                if len(r) > 8 and r[2].lower().endswith("gene")
            ]
        table = _ranked(pd.DataFrame(genes, columns=["chromosome", "start", "names"]))
        table = table.explode("names").dropna()
        table.index = table.pop("names").map(lookup_key)
        places = table[~table.index.duplicated()].reindex(var.index.map(lookup_key))
        if places["place"].isna().all():
            raise InputError(f"it names none of the screen's genes, such as {some(var.index, 3)}.")
    return places


def _gff_names(attributes: str) -> list[str]:
    pattern = r'(?:^|;)\s*(?:ID|Name|gene|gene_id|gene_name|locus_tag)[= ]"?(?:gene[:-])?([^;"]+)'
    return [unquote(name) for name in re.findall(pattern, attributes)]
