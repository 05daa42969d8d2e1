"""Which samples are controls, which were perturbed and how, and which are dropped."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.data.genes import Genes, date_note, lookup_key
from anchorscreen.data.labels import LabelParser, Targets
from anchorscreen.data.words import split_guides
from anchorscreen.errors import InputError, nearest, some
from anchorscreen.io.conventions import (
    ALSO_NAMES,
    CONTROL,
    GUIDE,
    GUIDE_COLUMNS,
    INTERVENTIONAL,
    JOIN,
    LABEL_COLUMNS,
    LIST_MARK,
    OBSERVATIONAL,
    column_key,
    control_test,
)
from anchorscreen.io.raw import names
from anchorscreen.io.result_tables import unguarded
from anchorscreen.settings.reading import Reading

_NAMES = "the samples' names"
_DROPPED = "dropped"
_GUIDE_TAG = re.compile(
    r"(?<![a-z])(s[ghi]|g|guide)(RNA|rna)?[-_]?\d|_[+-]_\d|_p[A-Z]{2}\d|sg[A-Z]"
)
_NUMBERED = re.compile(r"(?i)(?<!rep)[-_.](\d+|[a-z])$")
_PROBED = 2000  # labels that show whether a column names genes; it may hold a million barcodes
_SHOWN_DOUBTS = 8
_LABEL_SETTINGS = (
    "perturbation", "control", "control_column", "separator", "target_pattern", "labels",
    "sample_sheet", "aliases", "gene_column", "control_data",
)  # fmt: skip


@dataclass
class LabelledSamples:
    obs: pd.DataFrame  # of the samples that are kept
    kept: np.ndarray
    notes: list[str]
    labels: pd.DataFrame


@dataclass
class _Column:
    """One candidate for the labels, as it would be read."""

    name: str
    labels: pd.Series
    parser: LabelParser
    targets: dict[str, Targets]


def as_labelled(obs: pd.DataFrame, uns: dict[str, Any], reading: Reading) -> LabelledSamples | None:
    """The labels of a dataset that anchorscreen wrote, unless they or the settings differ now."""
    if not uns or not {"perturbation", "environment"} <= set(obs):
        return None
    read_as = _text(obs, "perturbation")
    labels = uns["labels"] if "labels" in uns else _label_table(read_as, read_as)
    intact = (
        read_as.isin(set(labels["read_as"]) - {""}).all()
        and (_text(obs, "environment") == _environment(read_as == CONTROL)).all()
    )
    if not intact or reading.exclude or any(getattr(reading, key) for key in _LABEL_SETTINGS):
        return None
    labels = labels.astype({"label": object, "read_as": object})
    notes = []
    if labels["samples"][labels["read_as"] != _DROPPED].sum() != len(obs):
        labels, notes = _label_table(read_as, read_as), ["labels: as they were read before"]
    table = obs.assign(perturbation=read_as.astype("category"))
    return LabelledSamples(table, np.ones(len(obs), dtype=bool), notes, labels)


def label_samples(
    obs: pd.DataFrame,
    genes: Genes,
    reading: Reading,
    known_controls: np.ndarray,
    corrections: pd.DataFrame | None,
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
    corrected = {} if corrections is None else _corrected(corrections, genes, reading)
    column = _choose_labels(obs, genes, reading, corrected)
    labels, source = (
        column.labels,
        column.name if column.name == _NAMES else f"column {column.name!r}",
    )
    if corrected and not labels.isin(corrected).any():
        raise InputError(
            f"`labels` lists {some(corrected, 3)}, but {source} has {some(labels.unique(), 3)}."
        )
    _refuse_doubts(column.parser, set(labels[~is_control]) - set(corrected), source)
    canonical = {k: JOIN.join(v) or CONTROL for k, v in column.targets.items() if v is not None}
    perturbation = labels.map(canonical).mask(is_control, CONTROL)
    kept, is_control = perturbation.notna().to_numpy(), (perturbation == CONTROL).to_numpy()
    if reading.control and not is_control.any():
        hint = nearest(reading.control[0], column.targets)
        raise InputError(f"no sample has the control label {some(reading.control)}. {hint}")
    if not kept.any():
        raise InputError(f"no sample has a label in {source}.")

    notes = [f"labels: {source}", *_label_notes(labels, canonical, kept, is_control, reading)]
    table = obs.drop(columns=ALSO_NAMES, errors="ignore")
    ours = (OBSERVATIONAL, INTERVENTIONAL)
    if "environment" in table and not table["environment"].isin(ours).all():
        table = table.rename(columns={"environment": "environment_in_file"})
        notes.append("renamed: the file's own column 'environment', to 'environment_in_file'")
    if "perturbation" in table and not (table["perturbation"].astype(object) == perturbation).all():
        table = table.rename(columns={"perturbation": "perturbation_in_file"})
    table["perturbation"] = perturbation.to_numpy()
    table["environment"] = _environment(is_control)
    if (guides := _guides(obs, column, reading)) is not None:
        table[GUIDE] = guides.to_numpy()
    if any((others := _also_named(column, genes)).values()):
        table[ALSO_NAMES] = perturbation.map(others).fillna("").to_numpy()
    table = table[kept].astype({"perturbation": "category", "environment": "category"})
    return LabelledSamples(table, kept, notes, _label_table(labels, perturbation.fillna(_DROPPED)))


def _environment(is_control: np.ndarray | pd.Series) -> np.ndarray:
    return np.where(is_control, OBSERVATIONAL, INTERVENTIONAL)


def _label_table(labels: pd.Series, read_as: pd.Series) -> pd.DataFrame:
    table = pd.DataFrame({"label": labels.to_numpy(), "read_as": read_as.to_numpy()})
    counted = table.groupby(["label", "read_as"]).size().reset_index(name="samples")
    return counted[["label", "samples", "read_as"]]


def _commonest_first(labels: pd.Series) -> pd.Index:
    return labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index


def _label_notes(
    labels: pd.Series,
    canonical: dict[str, str],
    kept: np.ndarray,
    is_control: np.ndarray,
    reading: Reading,
) -> list[str]:
    found = f"{is_control.sum():,}"
    if named := [x for x in _commonest_first(labels[is_control]) if x]:
        found += f", labelled {some(named, 3)}"
    if not is_control.any() and not reading.relative:
        found = "none recognised. If there are any, give their label as `control` (--control)"
    notes = [f"controls: {found}"]
    read_as = ((x, canonical[x]) for x in _commonest_first(labels[kept & ~is_control]))
    if changed := [f"{label} → {name}" for label, name in read_as if label != name]:
        notes.append(f"read as: {some(changed)}")
    if not kept.all():
        counts = labels[~kept].replace("", "(empty)").value_counts()
        notes.append(f"dropped: {(~kept).sum():,} of the samples, labelled {some(counts.index)}")
    return [*notes, *filter(None, [date_note(pd.Index(list(canonical)), "labels")])]


def _refuse_doubts(parser: LabelParser, labels: set[str], source: str) -> None:
    if doubts := [f"{x!r} ({why})" for x, why in parser.doubts.items() if x in labels]:
        more = len(doubts) - _SHOWN_DOUBTS
        raise InputError(
            f"in {source}, these labels can be read in two ways: "
            + "; ".join(doubts[:_SHOWN_DOUBTS])
            + f"; and {more:,} more" * (more > 0)
            + ". Set `labels` to a table with the columns `label` and `read_as` (a target, A+B, "
            "control or dropped), or set `target_pattern` or `control`."
        )


def _corrected(table: pd.DataFrame, genes: Genes, reading: Reading) -> dict[str, Targets]:
    """The user's labels.tsv."""
    table = table.rename(columns=column_key)
    if not {"label", "read_as"} <= set(table):
        raise InputError(f"`labels` needs the columns 'label' and 'read_as', not {some(table)}.")
    found: dict[str, set[Targets]] = defaultdict(set)
    for label, text in table[["label", "read_as"]].map(unguarded).to_numpy():
        parts = [text] if genes.resolve(text) else split_guides(text, JOIN)
        targets = {genes.resolve(x) or genes.standard(x) for x in parts if x.lower() != CONTROL}
        found[label].add(None if text.lower() in ("", _DROPPED) else tuple(sorted(targets)))
    if reading.control_column or reading.control_data:  # these make controls under any label
        found = {label: (own - {()}) or own for label, own in found.items()}
    if twice := [label for label, own in found.items() if len(own) > 1]:
        raise InputError(f"`labels` reads {some(twice)} in more than one way.")
    return {label: own.pop() for label, own in found.items()}


def _guides(obs: pd.DataFrame, column: _Column, reading: Reading) -> pd.Series | None:
    """From a column of guides, or from labels that tell one target's guides apart."""
    named = [c for key in GUIDE_COLUMNS for c in obs if column_key(str(c)) == key]
    text = _text(obs, named[0]) if named else column.labels
    if not named:
        own = pd.Series([label for label, targets in column.targets.items() if targets], dtype=str)
        own = own[own != own.map(lambda label: JOIN.join(column.targets[label] or ()))]
        of_cells = len(text) >= 2 * len(column.targets)  # else the numbers are replicates
        tagged = [bool(_GUIDE_TAG.search(x) or (of_cells and _NUMBERED.search(x))) for x in own]
        if 2 * sum(tagged) <= sum(map(bool, column.targets.values())):
            return None
    lists = {x: sorted(set(split_guides(x, reading.separator))) for x in text.unique()}
    return text.map({x: LIST_MARK.join(guides) for x, guides in lists.items() if guides})


def _also_named(column: _Column, genes: Genes) -> dict[str, str]:
    """For each perturbation, the other targets that its labels mention."""
    everything = {lookup_key(x): x for own in column.targets.values() for x in own or ()}
    found = defaultdict[str, set[Any]](set)
    for label, own in column.targets.items():
        if own and label not in genes.var.index:
            mentioned = {everything.get(lookup_key(x)) for x in column.parser.mentions(label)}
            found[JOIN.join(own)] |= mentioned - {None, *own}
    return {name: LIST_MARK.join(sorted(others)) for name, others in found.items()}


def _text(obs: pd.DataFrame, column: str) -> pd.Series:
    if column == _NAMES or (column not in obs and column == obs.index.name):
        return pd.Series(names(obs.index), index=obs.index)
    if column not in obs:
        raise InputError(f"the samples have no column {column!r}. {nearest(column, obs.columns)}")
    values = obs[column].astype(object)
    text = values.where(values.notna(), "").astype(str)
    return text.str.removesuffix(".0") if obs[column].dtype.kind == "f" else text  # numeric ids


def _choose_labels(
    obs: pd.DataFrame, genes: Genes, reading: Reading, corrected: dict[str, Targets]
) -> _Column:
    def read(name: str, most: int | None = None) -> _Column:
        labels = _text(obs, name)
        parser = LabelParser(labels.unique()[:most], genes, reading)
        targets = {x: corrected.get(x.strip(), own) for x, own in parser.targets.items()}
        return _Column(name, labels, parser, targets)

    def naming_genes(name: str) -> _Column | None:
        column = read(name, _PROBED)
        if not any(x in genes.var.index for own in column.targets.values() for x in own or ()):
            return None
        return column if len(column.targets) < _PROBED else read(name)

    if reading.perturbation:
        return read(reading.perturbation)
    text = [c for c in obs if obs[c].dtype.kind == "O" and c not in ("environment", ALSO_NAMES)]
    if reading.sample_sheet:  # what the sheet was joined on are names, whatever their heading
        text = [c for c in text if c != obs.index.name]
    ids = [c for c in obs if obs[c].dtype.kind in "iuf" and genes.var.index.str.isdigit().all()]
    usual = [c for key in LABEL_COLUMNS for c in text + ids if column_key(str(c)) == key]
    guides = [c for c in text if column_key(str(c)) in GUIDE_COLUMNS]
    others = [c for c in text if c not in usual + guides]
    named = [] if isinstance(obs.index, pd.RangeIndex) else [_NAMES]
    for columns in (usual, guides, others + named):
        fitting = list(filter(None, map(naming_genes, columns)))
        if len({tuple(map(c.targets.get, c.labels)) for c in fitting}) > 1:
            raise InputError(
                f"{some(c.name for c in fitting)} could each hold the labels, and they differ. "
                "Set `perturbation` (--perturbation) to one."
            )
        if fitting:
            return fitting[0]
    for name in usual or guides or named:  # no target is measured, which only a validation needs
        found = read(name)
        if name != _NAMES or not text or () in found.targets.values():
            return found
    seen = f"no target is among the genes in {some(text)}" if text else "it has no labels"
    raise InputError(
        f"nothing says what was perturbed: {seen}. Set `perturbation` to a column, give a "
        "`sample_sheet`, or set `row_per_gene` (--row-per-gene) if row i perturbs gene i."
    )
