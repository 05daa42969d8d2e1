"""A label's guides, and a guide's words, each judged on its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache
from itertools import combinations

from anchorscreen.data.genes import Genes, lookup_key
from anchorscreen.io import vocabulary as known
from anchorscreen.io.conventions import matcher

# NAME is any other word. SET is what `control` matches, and UNMEASURED a NAME found to be a target.
Kind = Enum("Kind", "GENE UNMEASURED SET CONTROL STAND_IN NEGATIVE NO_CALL MARK TAG SERIAL NAME")
CONTROLS, TARGETS = (Kind.SET, Kind.CONTROL, Kind.STAND_IN), (Kind.GENE, Kind.UNMEASURED)
_KINDS = (
    (known.CONTROL_WORD, Kind.CONTROL), (known.STAND_IN, Kind.STAND_IN),
    (known.NEGATIVE, Kind.NEGATIVE),
    (known.NO_CALL, Kind.NO_CALL), (known.MARK, Kind.MARK), (known.BLANK, Kind.TAG),
    (known.TAG, Kind.TAG), (known.ELEMENT, Kind.NAME), (known.SERIAL, Kind.SERIAL),
)  # fmt: skip
# A + joins nothing in a strand or a genotype, nor a comma in ARG5,6 or a list of transcripts.
_BETWEEN_GUIDES = re.compile(r"[|;&]| and |,(?!\d|ENST)|(?<![/(:])\+(?![/_])")
_RESPELT = [(re.compile(pattern), plain) for pattern, plain in (
    (r"(Aligned\..*)?\.(bam|sam|cram|f(ast)?q(\.gz)?)$", ""),
    (r"(?i)[-_. ]vs?\.?[-_. ]+(wt|control|ctrl|ntc?|non.?targeting)\b.*", ""),
    (r"_[+-]_\d+(\.\d+)?", "_sgRNA"), (r"-/-|[Δ∆]", "_KO_"), (r"\+/\+", "_WT_"),
    (r"\+/-|-/\+", "_het_"),
)]  # fmt: skip
# A yeast ORF and a versioned id are one word.
_WORD = re.compile(
    r"[a-z]*Y[A-P][LR]\d{3}[WC]-[A-Z](?![^\W_])|ENS[A-Z]*\d+\.\d+|[^-+_.,:/#()\[\]\s]+"
)
_PREFIX = re.compile(r"(s[ghi]|g|ko|kd|del(ta)?)(?=[A-Z])")
_SUFFIX = re.compile(r"(?i:ko|kd|del|oe|mut|wt|enh|rep)\d*$|s?g\d+$|[A-Z]\d{2,}[A-Z]$")
_LONGEST = 4  # words in a gene's name or a phrase, as in ONE_NON-GENE_SITE


@dataclass(eq=False)
class Word:
    text: str
    joint: str  # the marks before it; empty where it is glued on, as in sgMYC
    kind: Kind
    gene: str | None = None  # the measured gene that it could be

    @property
    def key(self) -> str:
        return (self.kind == Kind.GENE and self.gene) or lookup_key(self.text)


def of_kind(words: list[Word], *kinds: Kind) -> list[Word]:
    return [word for word in words if word.kind in kinds]


def spelt(words: list[Word]) -> str:
    return words[0].text + "".join(word.joint + word.text for word in words[1:])


def split_guides(label: str, separator: str | None) -> list[str]:
    if label.startswith("['"):  # a Python list, saved as text
        label = re.sub(r"[\[\]']", "", label)
    parts = label.split(separator) if separator else _BETWEEN_GUIDES.split(label)
    return [part.strip() for part in parts if part.strip()]


class Splitter:
    """`patterns` are those of the setting `control`."""

    def __init__(self, genes: Genes, patterns: list[str]) -> None:
        self._genes, self.patterns, self.is_set = genes, patterns, matcher(patterns)
        self._judged = cache(self._judge)

    def is_one_word(self, text: str) -> bool:
        return bool(self._genes.resolve(text)) or text.lower() in map(str.lower, self.patterns)

    def words(self, guide: str) -> list[Word]:
        """The longest stretch that is a measured gene or a known phrase counts as one word."""
        spans = [(0, len(guide))]
        if not self.is_one_word(guide):
            for pattern, plain in _RESPELT:
                guide = pattern.sub(plain, guide)
            spans = [span for match in _WORD.finditer(guide) for span in self._unglued(match)]
        controls, words, first = self._set_controls(guide, spans), [], 0
        while first < len(spans):
            stop = min([first + _LONGEST, len(spans), *(k for k in controls if k > first)])
            for last in [controls[first]] if first in controls else range(stop, first, -1):
                text = guide[spans[first][0] : spans[last - 1][1]]
                kind, gene = (Kind.SET, None) if first in controls else self._judged(text)
                is_glued = guide[spans[first][1] :][:1].isalnum()
                if kind != Kind.NAME and (gene or not is_glued):
                    break
            joint = guide[spans[first - 1][1] : spans[first][0]] if first else "^"
            words.append(Word(text, joint, kind, gene))
            first = last
        return words

    def _set_controls(self, guide: str, spans: list[tuple[int, int]]) -> dict[int, int]:
        """The shortest stretches that `control` matches, so that a * swallows no target."""
        found: dict[int, int] = {}
        stretches = combinations(range(len(spans) + 1), 2) if self.patterns else ()
        for first, last in sorted(stretches, key=lambda pair: pair[1] - pair[0]):
            start, stop = spans[first][0], spans[last - 1][1]
            # A pattern such as NT_* may take in the mark that follows.
            matches = self.is_set(guide[start:stop]) or self.is_set(guide[start : stop + 1])
            if matches and all(last <= a or b <= first for a, b in found.items()):
                found[first] = last
        texts = {
            first: guide[spans[first][0] : spans[last - 1][1]] for first, last in found.items()
        }
        return {first: last for first, last in found.items() if not self._is_caught(texts[first])}

    def _is_caught(self, text: str) -> bool:
        """Whether a pattern such as NT* has caught a measured gene, such as NTRK1."""
        usual = all(known.CONTROL_WORD.fullmatch(x.strip("*-_. ")) for x in self.patterns)
        return usual and bool(self._genes.resolve(text)) and not known.CONTROL_WORD.fullmatch(text)

    def _unglued(self, match: re.Match[str]) -> Iterator[tuple[int, int]]:
        """sgMYC, TP53KO and STAT1g1 are two words each. APOE and Actg1 are one."""
        text, (start, stop) = match[0], match.span()
        if self._judged(text)[0] == Kind.NAME:
            prefix = _PREFIX.match(text)
            lower = text[:2] in ("sg", "sh", "si") and len(text) > 4 and self._is_known(text[2:])
            if cut := prefix.end() if prefix else 2 * lower:
                yield start, (start := start + cut)
                text = text[cut:]
        suffix = self._judged(text)[0] == Kind.NAME and _SUFFIX.search(text, 1)
        if suffix and self._comes_off(text[: suffix.start()], suffix[0]):
            yield start, (start := start + suffix.start())
        yield start, stop

    def _comes_off(self, stem: str, ending: str) -> bool:
        """Where letter case or a digit shows the seam, or else what is left is known."""
        is_known = len(stem) > 1 and self._is_known(stem)
        if ending[0].islower():
            return (stem.isupper() and len(stem) > 1) or (stem[-1].isdigit() and is_known)
        if ending[1].isdigit():  # a mutation, as in KRASG12D
            return is_known
        return ending == "KO" or not stem[-1].isupper() or is_known

    def _is_known(self, text: str) -> bool:
        return self._judged(text)[0] in (Kind.GENE, Kind.CONTROL, Kind.STAND_IN, Kind.NEGATIVE)

    def _judge(self, text: str) -> tuple[Kind, str | None]:
        kind = next((kind for pattern, kind in _KINDS if pattern.fullmatch(text)), Kind.NAME)
        gene = self._genes.resolve(text)
        if not gene and not self._genes.resolve(re.split(r"[-_.]", text)[0]):  # HLA_A is HLA-A
            spellings = (re.sub(r"[-_.]", mark, text) for mark in "-.")
            gene = next(filter(None, map(self._genes.resolve, spellings)), None)
        if gene and (kind == Kind.NAME or self._genes.is_spelt(text) or _is_numbered(text)):
            return Kind.GENE, gene
        return Kind.NAME if known.GENE_LIKE_CONTROL.fullmatch(text) else kind, gene


def _is_numbered(text: str) -> bool:
    """wt1 and scr1 are genes in any letter case, where ctrl and g1 must be spelt as the gene is."""
    return bool(known.GENE_LIKE_CONTROL.fullmatch(text.upper()))
