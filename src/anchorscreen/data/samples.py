"""Which samples are controls, which were perturbed and how, and which are dropped."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from anchorscreen.data.genes import Genes, date_note
from anchorscreen.data.labels import LabelParser, Targets
from anchorscreen.errors import InputError, nearest, some
from anchorscreen.io.conventions import (
    CONTROL,
    INTERVENTIONAL,
    JOIN,
    LABEL_COLUMNS,
    OBSERVATIONAL,
    column_key,
    control_test,
)
from anchorscreen.io.formats.tables import with_numbers
from anchorscreen.io.raw import names
from anchorscreen.settings.reading import Reading

_NAMES = "the samples' names"
_GUIDE_COLUMNS = ("guide", "guide_id", "guide_identity", "sgrna", "grna")


@dataclass
class LabelledSamples:
    obs: pd.DataFrame  # of the samples that are kept
    kept: np.ndarray
    notes: list[str]
    labels: pd.DataFrame


def join_sheet(obs: pd.DataFrame, sheet: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Add the sheet's columns. Several rows for one cell, a guide each, become a combination."""
    keys = names(obs.get("file", obs.index))
    matches = {column: keys.isin(sheet[column]).sum() for column in sheet}
    key = max(matches, key=lambda column: matches[column])
    if matches[key] == 0:
        raise InputError(
            f"no column of the sample sheet names its samples, such as {some(keys, 2)}."
        )
    if not sheet[key].is_unique:
        sheet = sheet.groupby(key, as_index=False).agg(lambda cells: JOIN.join(sorted(set(cells))))
    added = with_numbers(sheet.set_index(key)).reindex(keys).set_axis(obs.index)
    absent = keys[~keys.isin(sheet[key])]
    notes = (
        [f"not in the sheet: {len(absent):,} of the samples, {some(absent, 3)}"]
        if len(absent)
        else []
    )
    return pd.concat([obs.drop(columns=added.columns, errors="ignore"), added], axis=1), notes


def label_samples(
    obs: pd.DataFrame, genes: Genes, reading: Reading, known_controls: np.ndarray
) -> LabelledSamples:
    is_control = known_controls.copy()
    if reading.control_column:
        marks = _text(obs, reading.control_column)
        is_control |= marks.map(control_test(reading.control)).to_numpy(dtype=bool)
        if not is_control.any():
            raise InputError(
                f"the column {reading.control_column!r} marks no control. Set `control` to the "
                f"value that does, of {some(marks.unique())}."
            )
    source, labels, parsed = _choose_labels(obs, genes, reading)
    canonical = {
        k: JOIN.join(targets) or CONTROL for k, targets in parsed.items() if targets is not None
    }
    perturbation = labels.map(canonical).mask(is_control, CONTROL)
    kept = perturbation.notna().to_numpy()
    is_control = (perturbation == CONTROL).to_numpy()
    if reading.control and not is_control.any():
        hint = nearest(reading.control[0], parsed)
        raise InputError(f"no sample has the control label {some(reading.control)}. {hint}")
    if not kept.any():
        raise InputError(f"no sample has a label in {source}.")

    notes = [f"labels: {source}"]
    found = f"{is_control.sum():,}"
    if named := sorted(set(labels[is_control]) - {""}):
        found += f", labelled {some(named, 3)}"
    if not is_control.any():
        found = "none recognised. If there are any, give their label as `control` (--control)"
    notes.append(f"controls: {found}")
    if changed := [f"{k} → {v}" for k, v in canonical.items() if v not in (k, CONTROL)]:
        notes.append(f"read as: {some(changed)}")
    if not kept.all():
        counts = labels[~kept].replace("", "(empty)").value_counts()
        notes.append(f"dropped: {(~kept).sum():,} of the samples, labelled {some(counts.index)}")
    if dates := date_note(pd.Index(list(parsed)), "labels"):
        notes.append(dates)

    table = obs.copy()
    if (
        "environment" in table
        and not table["environment"].isin([OBSERVATIONAL, INTERVENTIONAL]).all()
    ):
        table = table.rename(columns={"environment": "environment_in_file"})
        notes.append("renamed: the file's own column 'environment', to 'environment_in_file'")
    if "perturbation" in table and not (table["perturbation"].astype(object) == perturbation).all():
        table = table.rename(columns={"perturbation": "perturbation_in_file"})
    table["perturbation"] = perturbation.to_numpy()
    table["environment"] = np.where(is_control, OBSERVATIONAL, INTERVENTIONAL)
    table = table[kept].astype({"perturbation": "category", "environment": "category"})
    listed = pd.DataFrame(
        {"label": labels.to_numpy(), "read_as": perturbation.fillna("dropped").to_numpy()}
    )
    listed = listed.groupby(["label", "read_as"]).size().reset_index(name="samples")
    return LabelledSamples(table, kept, notes, listed[["label", "samples", "read_as"]])


def _text(obs: pd.DataFrame, column: str) -> pd.Series:
    if column == _NAMES or (column not in obs and column == obs.index.name):
        return pd.Series(names(obs.index), index=obs.index)
    if column not in obs:
        raise InputError(f"the samples have no column {column!r}. {nearest(column, obs.columns)}")
    values = obs[column].astype(object)
    return values.where(values.notna(), "").astype(str)


def _choose_labels(
    obs: pd.DataFrame, genes: Genes, reading: Reading
) -> tuple[str, pd.Series, dict[str, Targets]]:
    def read(column: str) -> tuple[str, pd.Series, dict[str, Targets]]:
        labels = _text(obs, column)
        source = column if column == _NAMES else f"column {column!r}"
        return source, labels, LabelParser(labels.unique(), genes, reading).parse_all()

    def names_genes(parsed: dict[str, Targets]) -> bool:
        return any(name in genes.var.index for found in parsed.values() for name in found or ())

    if reading.perturbation:
        return read(reading.perturbation)
    text = [c for c in obs if obs[c].dtype.kind == "O" and c != "environment"]
    usual = [c for key in LABEL_COLUMNS for c in text if column_key(str(c)) == key]
    guides = [c for c in text if column_key(str(c)) in _GUIDE_COLUMNS]
    others = [c for c in text if c not in usual + guides]
    named = [] if isinstance(obs.index, pd.RangeIndex) else [_NAMES]
    for columns in (usual, guides, others + named):
        fitting = {c: found for c in columns if names_genes((found := read(c))[2])}
        meanings = {tuple(map(parsed.get, labels)) for _, labels, parsed in fitting.values()}
        if len(meanings) > 1:
            raise InputError(
                f"{some(fitting)} could each hold the labels, and they differ. "
                "Set `perturbation` (--perturbation) to one."
            )
        if fitting:
            return next(iter(fitting.values()))
    for column in usual or named:  # no target is measured, which matters only to a validation
        found = read(column)
        if usual or not text or () in found[2].values():
            return found
    seen = f"no target is among the genes in {some(text)}" if text else "it has no labels"
    raise InputError(
        f"nothing says what was perturbed: {seen}. Set `perturbation` to a column, give a "
        "`sample_sheet`, or set `row_per_gene` (--row-per-gene) if row i perturbs gene i."
    )
