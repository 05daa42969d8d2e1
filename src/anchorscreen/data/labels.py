"""From a sample's label to the genes that were perturbed in it."""

import re
from collections.abc import Iterable

from anchorscreen.data.genes import Genes, lookup_key
from anchorscreen.io.conventions import JOIN, UNLABELLED, control_test, could_be_gene, matcher
from anchorscreen.settings.reading import Reading

# () is a control, and None a sample to drop.
Targets = tuple[str, ...] | None

_REPLOGLE = re.compile(r"\d+_(?P<symbol>.+?)_(P\d\w*?|ENST[^_]+|non-targeting)_(?P<id>[^_]+)")
_STRAND = re.compile(r"_[+-]_\d[^|;]*")  # a guide's position, whose + joins nothing
_WORD = r"(?i:(sg|g|guide|sgrna|grna|rep|pds)[-_]?\d+|ko|kd|del|crispri|tss)"
_SUFFIX = re.compile(rf"(.+?)([-_. ]{_WORD}|_(\d+|[A-Z]))+")
# These could be part of a gene's name, as in NKX2-1, so they go only if a measured gene remains.
_DECORATIONS = [
    re.compile(pattern)
    for pattern in (r"(.+?)[-.]\d+", r"([A-Z0-9-]+)g\d+", r"s[ghi]([A-Z].*?)(?:[-.]\d+)?", r"(.+)Δ")
]
_SYMBOL = re.compile(r"(?!OE$|CRISPR|[A-Z]\d+[A-Z]$)[A-Z][A-Za-z0-9.-]+")


class LabelParser:
    """A label's meaning can depend on the others, so a parser is made for all of a column's."""

    def __init__(self, labels: Iterable[str], genes: Genes, reading: Reading) -> None:
        # In sorted order, so that the spelling of an unmeasured target does not depend on rows.
        self.labels, self.genes, self.reading = sorted(set(labels)), genes, reading
        self._alone = {lookup_key(label) for label in self.labels}
        self._excluded, self._usual_control = matcher(reading.exclude), control_test(None)
        self._controls_are_set = bool(reading.control) and not reading.control_column
        self._set_control = matcher(reading.control or [] if self._controls_are_set else [])
        self._has_plain_control = any(
            self._usual_control(label) and not could_be_gene(label) for label in self.labels
        )
        self._unmeasured: dict[str, str] = {}

    def parse_all(self) -> dict[str, Targets]:
        return {label: self._parse(label.strip()) for label in self.labels}

    def _looks_like_control(self, name: str) -> bool:
        if not self._usual_control(name):
            return False
        if name.upper() == "CTRL":  # also a gene, in a screen whose controls are called otherwise
            return not (
                could_be_gene(name) and self._has_plain_control and self.genes.resolve(name)
            )
        if lookup_key(name) == "WT1" and "WT2" in self._alone:
            return True
        return not (could_be_gene(name) or self.genes.resolve(name))

    def _is_control(self, name: str) -> bool:
        return self._set_control(name) if self._controls_are_set else self._looks_like_control(name)

    def _is_unlabelled(self, name: str) -> bool:
        return name.lower() in UNLABELLED and name not in self.genes.var.index

    def _parse(self, label: str) -> Targets:
        if self._set_control(label):
            return ()
        if self._excluded(label) or self._is_unlabelled(label):
            return None
        if match := _REPLOGLE.fullmatch(label):
            label = match["id"] if self.genes.resolve(match["id"]) else match["symbol"]
        parts = self._split(label)
        if len(parts) > 1:  # `A+ctrl` is A, whatever the controls are called
            parts = [part for part in parts if not self._is_unlabelled(part)]
            if not parts:
                return None
            parts = [part for part in parts if not self._looks_like_control(part)]
        targets = {self._target(part) for part in parts if not self._is_control(part)} - {""}
        return None if any(map(self._excluded, targets)) else tuple(sorted(targets))

    def _split(self, label: str) -> list[str]:
        if self.genes.resolve(label):
            return [label]
        if self.reading.separator:
            parts = label.split(self.reading.separator)
        else:
            parts = re.split(r"[+|;]|,(?!\d)", _STRAND.sub("", label))  # ARG5,6 is one gene
            parts = [piece for part in parts for piece in self._underscored(part.strip())]
        return [part.strip() for part in parts if part.strip()] or [label]

    def _underscored(self, label: str) -> list[str]:
        """`A_B` and `A_g1_B_g2` are two genes, where `MYC_enh` and `A_g1` are one target."""
        if "_" not in label or self.reading.target_pattern or self.genes.resolve(label):
            return [label]
        words = [word for word in label.split("_") if not re.fullmatch(rf"{_WORD}|\d*|[A-Z]", word)]
        words = [word for word in words if not self._looks_like_control(word)]
        known = [word for word in words if self._measured(word) or lookup_key(word) in self._alone]
        if known and all(word in known or _SYMBOL.fullmatch(word) for word in words):
            return words
        return known if len(set(known)) > 1 else [label]

    def _measured(self, name: str) -> str | None:
        stems = [name, *(m[1] for pattern in _DECORATIONS if (m := pattern.fullmatch(name)))]
        return next(filter(None, map(self.genes.resolve, stems)), None)

    def _target(self, name: str) -> str:
        """Empty for a control."""
        if self.reading.target_pattern and (match := re.search(self.reading.target_pattern, name)):
            name = match[1] or name
        if not self.genes.resolve(name) and (match := _SUFFIX.fullmatch(name)):
            name = match[1]
        if self._is_control(name):
            return ""
        standard = self.genes.standard(name).replace(JOIN, "_")
        return self._measured(name) or self._unmeasured.setdefault(lookup_key(standard), standard)
