"""A word judged against the file's other labels: is it a control, a tag or an unmeasured gene?"""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise, takewhile

from anchorscreen.data.genes import Genes
from anchorscreen.data.words import CONTROLS, TARGETS, Kind, Word, of_kind, spelt
from anchorscreen.io import vocabulary as known

_INSIDE_NAMES = ("-", ".", ",", "(", ")", "")  # as in HLA-DRB1, AC004.1, ARG5,6 and MF(ALPHA)1
_USUAL = 0.05  # share of the labels. What is rarer is part of a name, and not the library's style
_SURE = (Kind.GENE, *CONTROLS)
_ANY_CONTROL, _BEFORE = "", "before"
_GENE_OR_TAG = "may be a gene that is not measured, or a tag"


class Siblings:
    """Settles the kinds of the words in `guides`. What stays unsure goes into `doubts`."""

    def __init__(self, guides: dict[str, list[Word]], genes: Genes, control_is_set: bool) -> None:
        self._guides, self._genes = guides, genes
        self.doubts = {g: "perhaps no negative control" for g in guides if known.POSITIVE.search(g)}
        self._find_controls(control_is_set)
        self._take_census()
        for guide, words in guides.items():
            for word in of_kind(words, Kind.GENE, Kind.NAME, Kind.SERIAL):
                if word.kind == Kind.GENE and genes.is_spelt(word.text):
                    self._check_gene(guide, words, word)
                elif self._is_tag(words, word):
                    word.kind = Kind.MARK if known.MODE.fullmatch(word.text) else Kind.TAG
        self.pair_joints = self._joints_between(_SURE)
        numbering = _numbering(list(guides.values()))
        for guide, words in guides.items():
            words[:] = [_as_name(run, numbering.copy()) for run in self._runs(guide, numbering)]
        self._find_unmeasured()
        self.pair_joints = self._joints_between(TARGETS)

    def _find_controls(self, control_is_set: bool) -> None:
        """WT1 is a control beside WT2. The gene CTRL is one unless the controls go by another."""
        everything = [word for words in self._guides.values() for word in words]
        stems = {_stem(word.text) for word in of_kind(everything, Kind.CONTROL)}
        has_others = bool(stems) or control_is_set
        for guide, words in self._guides.items():
            for word in of_kind(words, Kind.NEGATIVE):
                word.kind = (
                    Kind.NO_CALL if word.text == guide and guide[-1].isalpha() else Kind.CONTROL
                )
                if word.kind == Kind.NO_CALL and not has_others:
                    self.doubts[guide] = "controls, or cells without a guide"
            for word in of_kind(words, Kind.GENE, Kind.NAME):
                fits = _stem(word.text) in stems if word.text[-1].isdigit() else not has_others
                if (
                    fits
                    and known.CONTROL_WORD.fullmatch(word.text)
                    and not of_kind(words, Kind.MARK)
                ):
                    word.kind = Kind.CONTROL

    def _take_census(self) -> None:
        guides = list(self._guides.values())
        self._company = defaultdict[str, set[str]](set)  # the genes and controls beside a word
        self._alone: set[str] = set()
        for words in guides:
            sure = {w.key if w.kind == Kind.GENE else _ANY_CONTROL for w in of_kind(words, *_SURE)}
            named = of_kind(words, Kind.GENE, Kind.NAME)
            self._alone |= {w.key for w in named if len(named) == 1 and _ANY_CONTROL not in sure}
            for word in named:
                self._company[word.text] |= sure - {word.key}
        everything = [word for words in guides for word in words]
        measured = {word.text for word in of_kind(everything, Kind.GENE)}
        least = max(2, _USUAL * len(measured))
        self._crossed = {text for text, others in self._company.items() if len(others) >= least}
        self._cases = {"upper", *map(_case, measured or self._genes.var.index[:100])}
        self._tags = {_stem(w.text) for w in of_kind(everything, Kind.SERIAL, Kind.TAG, Kind.MARK)}
        perturbed = [words for words in guides if not of_kind(words, *CONTROLS)]
        self._in_perturbed = _shared(perturbed)
        self._in_set = _shared([words for words in guides if of_kind(words, Kind.SET)])
        self._one_mode = all(any(known.MODE.fullmatch(w.text) for w in own) for own in perturbed)
        # It is no prefix if it is all that some label says.
        self._in_all = {
            text
            for text in (_shared(guides) if len(guides) > 1 else ())
            if all(any(w.text != text for w in of_kind(own, Kind.NAME, *_SURE)) for own in guides)
        }
        self._controls_in_pairs = any(_ANY_CONTROL in self._company[text] for text in measured)

    def _check_gene(self, guide: str, words: list[Word], word: Word) -> None:
        """A measured gene is never dropped, but C2 beside C1 is more likely a clone."""
        text = word.text
        tag_like = any(shape.fullmatch(text) for shape in (known.SERIAL, known.TAG, known.MARK))
        roams = word.key not in self._alone and text in (
            self._crossed if tag_like else self._in_all
        )
        if len(of_kind(words, *_SURE)) > 1 and (roams or (tag_like and _stem(text) in self._tags)):
            self.doubts[guide] = f"{text} is a gene, but stands where tags do"

    def _is_tag(self, words: list[Word], word: Word) -> bool:
        """What all labels share is a prefix, and what recurs across targets tags siblings."""
        text, company = word.text, self._company[word.text]
        if text in self._in_all:
            return word.kind != Kind.SERIAL or text == words[0].text
        if word.kind != Kind.NAME or word.key in self._alone or known.ELEMENT.fullmatch(text):
            return False
        if known.MODE.fullmatch(text):
            return self._one_mode
        if text in self._in_set and company == {_ANY_CONTROL}:
            return True
        if self._is_symbol(text):
            firsts = {re.sub(r"\d+$", number, text) for number in "12"}  # CL1 and CL2
            numbers = [len(self._company[x] - {_ANY_CONTROL}) > 1 for x in firsts & self._crossed]
            leads = word is words[0] and text.isalpha() and text in self._in_perturbed
            return sum(numbers) == 2 or (leads and text in self._crossed)
        recurs = text in self._crossed and not company & self._alone
        return _ANY_CONTROL in company or recurs or (bool(company) and text[-1].isdigit())

    def _is_symbol(self, text: str) -> bool:
        """Written as the file's genes are."""
        special = known.MODE.fullmatch(text) or known.ELEMENT.fullmatch(text)
        return _case(text) in self._cases and not special

    def _joints_between(self, kinds: tuple[Kind, ...]) -> set[str]:
        """The marks that this file puts between the two parts of a pair."""
        pairs = (pair for words in self._guides.values() for pair in pairwise(words))
        joints = Counter(
            b.joint
            for a, b in pairs
            if len(of_kind([a, b], *kinds)) == 2 and of_kind([a, b], *TARGETS)
        )
        least = _USUAL * len(self._guides)
        return {joint for joint, n in joints.items() if joint not in _INSIDE_NAMES or n >= least}

    def _runs(self, guide: str, numbering: Counter[tuple[str, str]]) -> list[list[Word]]:
        """The stretches of words that may be one name, and every other word by itself."""
        words, runs = self._guides[guide], list[list[Word]]()
        is_named = bool(of_kind(words, Kind.NAME, *TARGETS))
        if not is_named and not of_kind(words, Kind.NO_CALL, *CONTROLS):  # C9 and PROM1 are genes
            min(
                [w for w in words if w.text not in self._in_all] or words, key=_unlikely
            ).kind = Kind.NAME
        for word in words:
            before = runs[-1][0].kind if runs else None
            inside = word.joint in _INSIDE_NAMES and word.joint not in self.pair_joints
            goes_on = word.kind == Kind.SERIAL or (word.kind == Kind.NAME and inside)
            if goes_on and before in (Kind.NAME, Kind.SERIAL):
                runs[-1].append(word)
                continue
            runs.append([word])
            if any(_stem(word.text) == stem for _, stem in numbering) or word.text in self._in_all:
                continue
            if word.kind == Kind.SERIAL and inside and before == Kind.GENE:
                word.kind = Kind.NAME  # MIR124-2 is not MIR124, where others have no number
            leads = word.kind in (Kind.SERIAL, Kind.TAG) and not (before or is_named)
            if leads and self._controls_in_pairs and guide[0].isupper():  # PROM1_NegCtrl0
                self.doubts[guide] = f"{word.text} {_GENE_OR_TAG}"
        return runs

    def _find_unmeasured(self) -> None:
        guides = self._guides.values()
        unsure = [of_kind(words, Kind.NAME) for words in guides if not of_kind(words, *_SURE)]
        alone = {names[0].key for names in unsure if len(names) == 1 and len(names[0].text) > 1}
        plain = any(of_kind(w, *CONTROLS) and not of_kind(w, Kind.NAME, Kind.GENE) for w in guides)
        for guide, words in self._guides.items():
            for word in of_kind(words, Kind.NAME, Kind.SERIAL):
                if word.key in alone and not word.text.isdigit():
                    word.kind = Kind.UNMEASURED
            for k, word in enumerate(words):
                is_symbol = word.kind == Kind.NAME and self._is_symbol(word.text)
                if is_symbol and not self._settle_symbol(words, k, plain):
                    self.doubts[guide] = f"{word.text} {_GENE_OR_TAG}"

    def _settle_symbol(self, words: list[Word], k: int, has_plain_control: bool) -> bool:
        """A word that is written like a gene, but is never a label by itself. False if in doubt."""
        word, joint = words[k], words[k or min(1, len(words) - 1)].joint
        has_target, has_control = of_kind(words, *TARGETS), of_kind(words, *CONTROLS)
        has_id, in_pair = (
            any(known.GENE_ID.fullmatch(w.text) for w in words),
            joint in self.pair_joints,
        )
        # HLA_DRB1 and RBM14-RBM4 are one name each, in a file without such pairs.
        if has_id or in_pair or has_control or (has_target and joint not in _INSIDE_NAMES):
            word.kind = Kind.UNMEASURED
        marked = of_kind(words[max(k - 1, 0) : k + 2], Kind.MARK)
        if (
            has_id
            or (in_pair and has_plain_control)
            or not (has_target or (has_control and not marked))
        ):
            return True
        if marked and len(of_kind(words, Kind.MARK)) > 1:  # MYC_sg1_FOXA1_sg2
            return True
        if word.text[-1] in "12" and all(self._company[word.text[:-1] + n] for n in "12"):
            return False
        has_digit = has_plain_control and re.search(r"\d", word.text)
        return word.text not in self._crossed and bool(has_target or has_digit)


def _shared(guides: list[list[Word]]) -> set[str]:
    return set.intersection(*({word.text for word in words} for words in guides or [[]]))


def _stem(text: str) -> str:
    """What siblings have in common: C1 and C2, or A and B."""
    return "A" if re.fullmatch("[A-Z]", text) else re.sub(r"\d{1,2}", "0", text)


def _case(text: str) -> str:
    """That of a human, a mouse or a worm's gene. C9orf72 and ids count as capitals."""
    if re.fullmatch(r"[A-Z][^a-z]*(orf\d+\w*)?|WBGene\d+|FBgn\d+", text):
        return "upper"
    return "title" if re.match(r"[A-Z][^A-Z]*$|[A-Z]\w*-|\d\w+Rik", text) else "lower"


def _unlikely(word: Word) -> tuple[bool, ...]:
    """To be a target's name."""
    return word.text.isdigit(), word.kind == Kind.MARK, len(word.text) == 1, word.kind == Kind.TAG


def _ending(word: Word) -> tuple[str, str]:
    return word.joint, _stem(word.text)


def _numbering(guides: list[list[Word]]) -> Counter[tuple[str, str]]:
    """How siblings are numbered: as around the measured genes, or else as in most labels."""
    found, genes = Counter[tuple[tuple[str, str], int]](), 0
    for words in guides:
        for k in (k for k, word in enumerate(words) if word.kind == Kind.GENE):
            after = takewhile(lambda word: word.kind == Kind.SERIAL, words[k + 1 :])
            before = takewhile(lambda word: word.kind == Kind.SERIAL, words[:k][::-1])
            own = Counter([*map(_ending, after), *((_BEFORE, _stem(w.text)) for w in before)])
            found.update(own.items())
            genes += 1
    if genes:
        return Counter(dict(sorted(x for x, n in found.items() if n >= _USUAL * genes)))
    ends = [words for words in guides if len(words) > 1 and words[-1].kind == Kind.SERIAL]
    stems = {spelt(words[:-1]) for words in ends if not of_kind(words, *CONTROLS)}
    is_usual = len(stems) > 1 and 2 * len(ends) > len(guides)
    return Counter({_ending(words[-1]) for words in ends if is_usual})


def _as_name(run: list[Word], numbering: Counter[tuple[str, str]]) -> Word:
    """Without as much numbering as the measured genes have, and no more: NKX2-5 of NKX2-5-1."""
    while len(run) > 1 and run[-1].kind == Kind.SERIAL and numbering[_ending(run[-1])]:
        numbering[_ending(run.pop())] -= 1
    while run[0].kind == Kind.SERIAL and of_kind(run, Kind.NAME):
        if not (run[0].text.isdigit() or numbering[_BEFORE, _stem(run[0].text)]):
            break
        del run[0]
    kind = Kind.NAME if of_kind(run, Kind.NAME) else run[0].kind
    return replace(run[0], text=spelt(run), kind=kind)
