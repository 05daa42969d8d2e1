"""From labels to targets. A word is judged against the genes and all the file's other labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise, takewhile

from anchorscreen.data.genes import Genes, lookup_key
from anchorscreen.data.words import Kind, Splitter, Word, split_guides
from anchorscreen.io import vocabulary as known
from anchorscreen.io.conventions import JOIN, matcher
from anchorscreen.settings.reading import Reading

# () is a control, and None a sample to drop.
Targets = tuple[str, ...] | None

_CONTROLS = (Kind.SET, Kind.CONTROL, Kind.STAND_IN)  # the first that a file has are its controls
_TARGETS = (Kind.GENE, Kind.UNMEASURED)
_INSIDE_NAMES = ("-", ".", ",", "(", ")", "")  # as in HLA-DRB1, AC004.1, ARG5,6 and MF(ALPHA)1
_BEFORE = "before"


def _of(words: list[Word], *kinds: Kind) -> list[Word]:
    return [word for word in words if word.kind in kinds]


def _key(word: Word) -> str:
    return (word.kind == Kind.GENE and word.gene) or lookup_key(word.text)


def _stem(text: str) -> str:
    """What siblings share: C1 and C2, or A and B."""
    return "A" if re.fullmatch("[A-Z]", text) else re.sub(r"\d{1,2}", "0", text)


def _spelt(words: list[Word]) -> str:
    return words[0].text + "".join(word.joint + word.text for word in words[1:])


class LabelParser:
    """`targets` has each label's reading, `named` all that it mentions, and `doubts` its doubt."""

    def __init__(self, labels: Iterable[str], genes: Genes, reading: Reading) -> None:
        self._genes, self._reading = genes, reading
        self._patterns = [] if reading.control_column else reading.control or []
        self._is_set, self._excluded = matcher(self._patterns), matcher(reading.exclude)
        self._splitter = Splitter(genes, self._is_set if self._patterns else None)
        # In sorted order, so that the spelling of an unmeasured target does not depend on rows.
        labels = sorted(set(labels))
        folders = {x.rpartition("/")[0] if x.endswith("am") else "" for x in labels}  # of BAM files
        self._folder = f"{folders.pop()}/" if len(folders) == 1 and len(labels) > 2 else ""
        guides = {label: self._guides(label.strip()) for label in labels}
        self._words = {g: self._splitter.words(g) for own in guides.values() for g in own}
        self.named = {label: self._mentions(label) for label in labels}
        self._doubts: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        live = {g: words for g, words in self._words.items() if self._is_call(g)}
        self._find_controls(live)
        self._find_tags(live)
        self._find_unmeasured(live)
        self._marked = {
            _key(word)
            for words in live.values()
            if not _of(words, *_CONTROLS) and _of(words, Kind.MARK, Kind.NAME)
            for word in _of(words, *_TARGETS)
        }
        read = {guide: self._guide_targets(guide, words) for guide, words in live.items()}
        self.targets = {label: self._combined(label, own, read) for label, own in guides.items()}
        self.doubts = {x: self._doubts[g] for x in labels for g in guides[x] if g in self._doubts}

    def _guides(self, label: str) -> list[str]:
        if self._excluded(label):
            return []
        whole = self._genes.resolve(label) or label.lower() in map(str.lower, self._patterns)
        guides = [label] if whole else split_guides(label, self._reading.separator)
        if pattern := self._reading.target_pattern:
            if not any(re.search(pattern, guide) for guide in guides) and re.search(pattern, label):
                guides = [label]  # the pattern spans a separator
            return [part for guide in guides for part in self._captured(pattern, guide)]
        return [guide.removeprefix(self._folder) for guide in guides]

    def _captured(self, pattern: str, guide: str) -> list[str]:
        found = [match[1] for match in re.finditer(pattern, guide) if match[1]] or [guide]
        found = [found[0], *filter(self._genes.resolve, found[1:])]
        is_control = self._is_set(guide) and not any(map(self._genes.resolve, found))
        return [guide] if is_control else found

    def _mentions(self, label: str) -> set[str]:
        words = self._words[label] if label in self._words else self._splitter.words(label)
        return {word.gene or self._genes.standard(word.text) for word in words}

    def _is_call(self, guide: str) -> bool:
        words = self._words[guide]
        if known.BLANK.fullmatch(guide) or all(known.BLANK.fullmatch(w.text) for w in words):
            return bool(_of(words, Kind.GENE, Kind.SET))
        return not _of(words, Kind.NO_CALL)

    def _find_controls(self, guides: dict[str, list[Word]]) -> None:
        """WT1 is a control beside WT2. The gene CTRL is one unless the controls go by another."""
        stems = {_stem(w.text) for words in guides.values() for w in _of(words, Kind.CONTROL)}
        for guide, words in guides.items():
            if len(words) == 1 and known.NEGATIVE.fullmatch(guide) and words[0].kind == Kind.NAME:
                words[0].kind = Kind.NO_CALL
                if not stems and not self._patterns:
                    self._doubts[guide] = "controls, or cells without a guide"
            for word in _of(words, Kind.GENE, Kind.NAME):
                if known.CONTROL_WORD.fullmatch(word.text) and not _of(words, Kind.MARK):
                    numbered = word.text[-1].isdigit()
                    if _stem(word.text) in stems if numbered else not stems and not self._patterns:
                        word.kind = Kind.CONTROL
        found = {word.kind for words in guides.values() for word in words}
        found |= {Kind.SET} if self._patterns else set()
        self._control = next((kind for kind in _CONTROLS if kind in found), None)

    def _find_tags(self, guides: dict[str, list[Word]]) -> None:
        """What all labels share, and what numbers or tags siblings, is no gene."""
        company, siblings = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        seen = Counter[str]()
        alone, tag_stems, self._cases = set(), set(), {"upper"}
        for words in guides.values():
            sure = {_key(word) for word in _of(words, Kind.GENE)}
            sure |= {""} if _of(words, *_CONTROLS) else set()
            named = _of(words, Kind.GENE, Kind.NAME)
            alone |= {_key(w) for w in named if len(named) == 1 and "" not in sure}
            seen.update({word.text for word in words})
            tag_stems |= {_stem(w.text) for w in _of(words, Kind.SERIAL, Kind.TAG, Kind.MARK)}
            self._cases |= {_case(word.text) for word in _of(words, Kind.GENE)}
            for word in named:
                for key in (word.text, _stem(word.text)):
                    company[key] |= sure - {_key(word)}
                siblings[_stem(word.text)].add(word.text)
        if not any(_of(words, Kind.GENE) for words in guides.values()):
            self._cases |= {_case(name) for name in self._genes.var.index[:100]}
        perturbed = [words for words in guides.values() if not _of(words, *_CONTROLS)]
        in_perturbed = Counter(text for words in perturbed for text in {w.text for w in words})
        self._crossed = {text for text, others in company.items() if len(others) > 1}
        self._doubts |= {g: "perhaps no negative control" for g in guides if _POSITIVE.search(g)}
        for guide, words in guides.items():
            beside_others = len(_of(words, Kind.GENE, *_CONTROLS)) > 1
            if words[0].kind == Kind.SERIAL and seen[words[0].text] == len(guides) > 2:
                is_prefix = any(word.kind != Kind.SERIAL for word in words)
                for word in [w for w in words if is_prefix and w.text == words[0].text]:
                    word.kind = Kind.TAG
            for word in _of(words, Kind.GENE, Kind.NAME):
                text, stem = word.text, _stem(word.text)
                in_all = seen[text] == len(guides) > 1 and bool(company[text] or len(guides) > 2)
                if word.kind == Kind.GENE and self._genes.is_spelt(text):
                    tag_like = any(p.fullmatch(text) for p in (known.SERIAL, known.TAG, known.MARK))
                    roams = text in self._crossed and _key(word) not in alone
                    is_prefix = in_all and _key(word) not in alone
                    if beside_others and (is_prefix or (tag_like and (stem in tag_stems or roams))):
                        self._doubts[guide] = f"{text} is a gene, but stands where tags do"
                elif in_all and (word.kind == Kind.NAME or len(company[text]) > 1):
                    word.kind = Kind.MARK if known.MODE.fullmatch(text) else Kind.TAG
                elif word.kind == Kind.GENE or _key(word) in alone or known.ELEMENT.fullmatch(text):
                    continue
                elif known.MODE.fullmatch(text):
                    if all(any(known.MODE.fullmatch(w.text) for w in own) for own in perturbed):
                        word.kind = Kind.MARK
                elif self._is_symbol(text):
                    numbers = stem in self._crossed and {stem.replace("0", n) for n in "12"}
                    leads = word is words[0] and in_perturbed[text] == len(perturbed)
                    if (numbers and len(numbers) > 1 and numbers <= siblings[stem]) or (
                        leads and text.isalpha() and text in self._crossed
                    ):
                        word.kind = Kind.TAG
                elif "" in company[text] or (text in self._crossed and not company[text] & alone):
                    word.kind = Kind.TAG
                elif company[text] and text[-1].isdigit():
                    word.kind = Kind.SERIAL

    def _is_symbol(self, text: str) -> bool:
        """Written as the file's genes are."""
        special = known.MODE.fullmatch(text) or known.ELEMENT.fullmatch(text)
        return _case(text) in self._cases and not special

    def _find_unmeasured(self, guides: dict[str, list[Word]]) -> None:
        """Join the other words into names, and read them as their measured siblings are read."""
        sure = (Kind.GENE, *_CONTROLS)
        pairs = (pair for words in guides.values() for pair in pairwise(words))
        self._pair_joints = {
            b.joint for a, b in pairs if a.kind in sure and b.kind in sure and (a.gene or b.gene)
        }
        numbering = _numbering(list(guides.values()))
        for words in guides.values():
            runs: list[list[Word]] = []
            for word in words:
                inside = word.joint in _INSIDE_NAMES and word.joint not in self._pair_joints
                goes_on = word.kind == Kind.SERIAL or (word.kind == Kind.NAME and inside)
                if goes_on and runs and runs[-1][0].kind in (Kind.NAME, Kind.SERIAL):
                    runs[-1].append(word)
                else:
                    runs.append([word])
            words[:] = [_as_name(run, numbering.copy()) for run in runs]
            if not _of(words, Kind.NAME, *sure) and (serials := _of(words, Kind.SERIAL)):
                next((w for w in serials if not w.text.isdigit()), serials[0]).kind = Kind.NAME
        unsure = [_of(words, Kind.NAME) for words in guides.values() if not _of(words, *sure)]
        alone = {_key(names[0]) for names in unsure if len(names) == 1 and len(names[0].text) > 1}
        self._has_plain_control = any(
            _of(words, *_CONTROLS) and not _of(words, Kind.NAME, Kind.GENE)
            for words in guides.values()
        )
        for guide, words in guides.items():
            for word in _of(words, Kind.NAME, Kind.SERIAL):
                if _key(word) in alone and not word.text.isdigit():
                    word.kind = Kind.UNMEASURED
            for k, word in enumerate(words):
                if word.kind == Kind.NAME and self._is_symbol(word.text):
                    self._judge_symbol(guide, words, k)

    def _judge_symbol(self, guide: str, words: list[Word], k: int) -> None:
        """A word that is written like a gene, but is never a target on its own."""
        word, has_target = words[k], bool(_of(words, *_TARGETS))
        joint = words[k or min(1, len(words) - 1)].joint
        if not has_target and not _of(words, *_CONTROLS):
            if joint in self._pair_joints or any(known.GENE_ID.fullmatch(w.text) for w in words):
                word.kind = Kind.UNMEASURED
            return
        word.kind = Kind.UNMEASURED
        marked = any(other.kind == Kind.MARK for other in words[max(k - 1, 0) : k + 2])
        in_pairs = joint in self._pair_joints and self._has_plain_control
        if in_pairs or (marked and not has_target) or known.GENE_ID.fullmatch(word.text):
            return
        is_clear = has_target or (self._has_plain_control and re.search(r"\d", word.text))
        if word.text in self._crossed or joint in _INSIDE_NAMES or not is_clear:
            self._doubts[guide] = f"{word.text} may be a gene that is not measured, or a tag"

    def _guide_targets(self, guide: str, words: list[Word]) -> Targets:
        controls, targets = _of(words, *_CONTROLS), _of(words, *_TARGETS)
        if _of(words, Kind.NO_CALL):
            return None
        targets = [word for word in targets if not self._is_wild_type(guide, words, word)]
        if len(targets) == 2 and sum(bool(known.GENE_ID.fullmatch(w.text)) for w in targets) == 1:
            # A symbol beside its id, as in Replogle's pseudobulk.
            targets = _of(targets, Kind.GENE) or [min(targets, key=lambda word: len(word.text))]
        if controls and not targets:
            return ()
        too_many = self._reading.separator and len({_key(word) for word in targets}) > 1
        if _of(words, Kind.NAME) or too_many:
            return (self._unmeasured(_spelt(_of(words, Kind.NAME, *_TARGETS))),)
        return tuple(_key(w) if w.kind == Kind.GENE else self._unmeasured(w.text) for w in targets)

    def _is_wild_type(self, guide: str, words: list[Word], target: Word) -> bool:
        """TP53_WT is the match of TP53_KO, where WT-TP53KO is a knockout."""
        wild = [w for w in _of(words, *_CONTROLS) if known.WILD_TYPE.fullmatch(w.text)]
        follows = target.joint != "" and any(a is target and b in wild for a, b in pairwise(words))
        if not follows and (_of(words, Kind.MARK) or not _of(words, Kind.SET, Kind.CONTROL)):
            return False
        has_match = _key(target) in self._marked or (follows and bool(self._marked))
        if has_match != bool(wild):
            self._doubts[guide] = f"{target.text} may be perturbed, or have this as its control"
        return has_match and bool(wild)

    def _unmeasured(self, name: str) -> str:
        standard = self._genes.standard(name).replace(JOIN, "_")
        return self._spellings.setdefault(lookup_key(standard), standard)

    def _combined(self, label: str, guides: list[str], read: dict[str, Targets]) -> Targets:
        """A sample is a control only if none of its guides has a target."""
        guides = [
            guide for guide in guides if guide in read or _of(self._words[guide], Kind.NO_CALL)
        ]
        if not guides or any(read.get(guide) is None or self._excluded(guide) for guide in guides):
            return None
        words = [word for guide in guides for word in self._words[guide]]
        numbers = [g for g in guides if g.isdigit() and not _of(self._words[g], Kind.GENE)]
        guides = [guide for guide in guides if guide not in numbers] or guides
        targets = {name for guide in guides for name in read[guide] or ()}
        if not targets and not (self._control and _of(words, self._control)):
            targets = {self._unmeasured(_spelt(_of(words, *_CONTROLS)[:1] or words))}
        spelt = (word.text for word in _of(words, *_TARGETS))
        return None if any(map(self._excluded, (*targets, *spelt))) else tuple(sorted(targets))


_POSITIVE = re.compile(r"(?i)(^|[-_. ])(pos(itive)?|no[nt])[-_. ]?(control|ctrl|wt)")


def _case(text: str) -> str:
    """The case of a symbol: human, mouse or fly. Ids, C9orf72 and yeast ORFs count as capitals."""
    if re.fullmatch(r"[A-Z][^a-z]*(orf\d+\w*)?|WBGene\d+|FBgn\d+", text):
        return "upper"
    return (
        "capital"
        if re.match(r"[A-Z][^A-Z]*$|[A-Z]\w*-|\d\w+Rik", text)
        else re.sub(r".+", "lower", text)
    )


def _ending(word: Word) -> tuple[str, str]:
    return word.joint, _stem(word.text)


def _numbering(guides: list[list[Word]]) -> Counter[tuple[str, str]]:
    """How siblings are numbered: as around the measured genes, or else as in most labels."""
    found = Counter[tuple[str, str]]()
    for words in guides:
        for k in (k for k, word in enumerate(words) if word.kind == Kind.GENE):
            after = takewhile(lambda word: word.kind == Kind.SERIAL, words[k + 1 :])
            before = takewhile(lambda word: word.kind == Kind.SERIAL, words[:k][::-1])
            found |= Counter([*map(_ending, after), *((_BEFORE, _stem(w.text)) for w in before)])
    if any(_of(words, Kind.GENE) for words in guides):
        return found
    ends = [words for words in guides if len(words) > 1 and words[-1].kind == Kind.SERIAL]
    stems = {_spelt(words[:-1]) for words in ends if not _of(words, *_CONTROLS)}
    is_usual = len(stems) > 1 and 2 * len(ends) > len(guides)
    return Counter({_ending(words[-1]) for words in ends if is_usual})


def _as_name(run: list[Word], numbering: Counter[tuple[str, str]]) -> Word:
    while len(run) > 1 and run[-1].kind == Kind.SERIAL and numbering[_ending(run[-1])]:
        numbering[_ending(run.pop())] -= 1
    while run[0].kind == Kind.SERIAL and _of(run, Kind.NAME):
        if not (run[0].text.isdigit() or numbering[_BEFORE, _stem(run[0].text)]):
            break
        del run[0]
    kind = Kind.NAME if _of(run, Kind.NAME) else run[0].kind
    return replace(run[0], text=_spelt(run), kind=kind)
