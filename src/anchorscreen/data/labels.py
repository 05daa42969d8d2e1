"""From labels to targets: `words` splits them, `siblings` judges the words, and this adds up."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise

from anchorscreen.data.genes import Genes, lookup_key
from anchorscreen.data.siblings import Siblings
from anchorscreen.data.words import (
    CONTROLS,
    TARGETS,
    Kind,
    Splitter,
    Word,
    of_kind,
    spelt,
    split_guides,
)
from anchorscreen.io import vocabulary as known
from anchorscreen.io.conventions import JOIN, matcher
from anchorscreen.settings.reading import Reading

# () is a control, and None a sample to drop.
Targets = tuple[str, ...] | None


class LabelParser:
    """`targets` has each label's reading, and `doubts` says why some are unsure."""

    def __init__(self, labels: Iterable[str], genes: Genes, reading: Reading) -> None:
        self._genes, self._reading, self._excluded = genes, reading, matcher(reading.exclude)
        self._splitter = Splitter(genes, [] if reading.control_column else reading.control or [])
        # In sorted order, so that the spelling of an unmeasured target does not depend on rows.
        labels = sorted(set(labels))
        folders = {re.sub(r"[^/]*\.(bam|sam|cram)$|^(?!.*am$).*", "", label) for label in labels}
        folder = folders.pop() if len(folders) == 1 else ""  # as featureCounts names its columns
        guides = {label: self._guides(label.removeprefix(folder)) for label in labels}
        self._words = {g: self._splitter.words(g) for own in guides.values() for g in own}
        self._words = {g: words for g, words in self._words.items() if not _is_blank(g, words)}
        called = {g: words for g, words in self._words.items() if not of_kind(words, Kind.NO_CALL)}
        self._siblings = Siblings(called, genes, bool(self._splitter.patterns))
        kinds = {word.kind for words in called.values() for word in words}
        usual = Kind.CONTROL if Kind.CONTROL in kinds else Kind.STAND_IN
        self._control = Kind.SET if self._splitter.patterns else usual
        self._marked = {
            word.key
            for words in called.values()
            if not of_kind(words, *CONTROLS) and of_kind(words, Kind.MARK, Kind.NAME)
            for word in of_kind(words, *TARGETS)
        }
        self._spellings: dict[str, str] = {}
        self._read = {guide: self._guide_targets(guide) for guide in self._words}
        self.targets = {label: self._combined(own) for label, own in guides.items()}
        doubts = self._siblings.doubts
        self.doubts = {label: doubts[g] for label in labels for g in guides[label] if g in doubts}

    def mentions(self, label: str) -> set[str]:
        """Everything that a label may name, whatever it was read as."""
        words = [self._splitter.words(guide) for guide in split_guides(label, None)]
        stretches = (own[k : k + n] for own in words for k in range(len(own)) for n in (1, 2, 3))
        found = {own[0].gene or self._genes.standard(spelt(own)) for own in stretches}
        capitals = re.findall(r"[A-Z][A-Z0-9]+", label)  # as in dMYC or MYCxKLF1
        return found | set(filter(None, map(self._genes.resolve, capitals)))

    def _guides(self, label: str) -> list[str]:
        if not self._genes.resolve(label):
            label = unicodedata.normalize("NFKC", label)  # full-width letters, no-break spaces
        if self._excluded(label := label.strip()):
            return []
        whole = self._splitter.is_one_word(label)
        guides = [label] if whole else split_guides(label, self._reading.separator)
        if pattern := self._reading.target_pattern:
            if not any(re.search(pattern, guide) for guide in guides) and re.search(pattern, label):
                guides = [label]  # the pattern spans a separator
            return [part for guide in guides for part in self._captured(pattern, guide)]
        return guides

    def _captured(self, pattern: str, guide: str) -> list[str]:
        found = [match[1] for match in re.finditer(pattern, guide) if match[1]] or [guide]
        found = [found[0], *filter(self._genes.resolve, found[1:])]
        is_control = self._splitter.is_set(guide) and not any(map(self._genes.resolve, found))
        return [guide] if is_control else found

    def _guide_targets(self, guide: str) -> Targets:
        words = self._words[guide]
        if of_kind(words, Kind.NO_CALL) or self._excluded(guide):
            return None
        targets = [word for word in of_kind(words, *TARGETS) if not self._is_wild_type(guide, word)]
        if len(targets) == 2 and sum(bool(known.GENE_ID.fullmatch(w.text)) for w in targets) == 1:
            # A symbol beside its id, as in Replogle's pseudobulk.
            targets = of_kind(targets, Kind.GENE) or [min(targets, key=lambda w: len(w.text))]
        rest = of_kind(words, Kind.NAME)
        if (
            of_kind(words, *CONTROLS)
            and not targets
            and all(known.MODE.fullmatch(w.text) for w in rest)
        ):
            return ()
        joints = {b.joint for a, b in pairwise(words) if a in targets and b in targets}
        is_one = self._reading.separator or not joints <= self._siblings.pair_joints
        if rest or (is_one and len({word.key for word in targets}) > 1):
            return (self._unmeasured(spelt(of_kind(words, Kind.NAME, *TARGETS))),)
        return tuple(w.key if w.kind == Kind.GENE else self._unmeasured(w.text) for w in targets)

    def _is_wild_type(self, guide: str, target: Word) -> bool:
        """TP53_WT is the match of TP53_KO, where WT-TP53KO is a knockout."""
        words = self._words[guide]
        wild = [word for word in of_kind(words, *CONTROLS) if known.WILD_TYPE.fullmatch(word.text)]
        follows = target.joint != "" and any(a is target and b in wild for a, b in pairwise(words))
        if not follows and (
            of_kind(words, Kind.MARK) or not of_kind(words, Kind.SET, Kind.CONTROL)
        ):
            return False
        has_match = target.key in self._marked or (follows and bool(self._marked))
        if has_match != bool(wild):
            self._siblings.doubts[guide] = f"a perturbation of {target.text}, or its control"
        return has_match and bool(wild)

    def _unmeasured(self, name: str) -> str:
        standard = self._genes.standard(name).replace(JOIN, "_")
        return self._spellings.setdefault(lookup_key(standard), standard)

    def _combined(self, guides: list[str]) -> Targets:
        """A sample is a control only if none of its guides has a target."""
        guides = [guide for guide in guides if guide in self._words]
        if not guides or any(self._read[guide] is None for guide in guides):
            return None
        words = [word for guide in guides for word in self._words[guide]]
        # In `MYC|1`, the number is no guide.
        guides = [g for g in guides if not g.isdigit() or self._genes.resolve(g)] or guides
        targets = {name for guide in guides for name in self._read[guide] or ()}
        if not targets and not of_kind(words, self._control):
            targets = {self._unmeasured(spelt(of_kind(words, *CONTROLS)[:1] or words))}
        written = (word.text for word in of_kind(words, *TARGETS))
        return None if any(map(self._excluded, (*targets, *written))) else tuple(sorted(targets))


def _is_blank(guide: str, words: list[Word]) -> bool:
    blank = known.BLANK.fullmatch(guide) or all(known.BLANK.fullmatch(w.text) for w in words)
    return bool(blank) and not of_kind(words, Kind.GENE, Kind.SET)
