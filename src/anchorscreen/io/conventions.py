"""What labs call their columns, controls and missing labels."""

import re
from collections.abc import Callable

import pandas as pd

from anchorscreen.io.vocabulary import CONTROL_WORD, GENE_LIKE_CONTROL

CONTROL = "control"
OBSERVATIONAL, INTERVENTIONAL = "observational", "interventional"
JOIN = "+"
# Columns that reading adds to `obs`. Lists in them have a mark of their own, as guides hold a +.
GUIDE, ALSO_NAMES, LIST_MARK = "guide", "also_names", "|"
DIVISOR, TOTAL = "counts_divisor", "counts_total"  # X = log(1 + count / divisor)
PADJ = "padj"  # the layer of adjusted p-values

LABEL_COLUMNS = (
    "perturbation", "target", "target_gene", "gene_target", "gene", "interventions",
    "intervention", "condition", "knockout", "perturbed_gene", "feature_call",
)  # fmt: skip
GUIDE_COLUMNS = (
    "guide", "guides", "guide_id", "guide_ids", "guide_name", "guide_identity", "sgrna", "sgrna_id",
    "sgid", "sgid_ab", "grna", "grna_id", "feature_call",
)  # fmt: skip
# Numbers that describe a sample or a gene, and are no gene's name in any letter case.
_ANNOTATION = re.compile(
    r"batch|day|time_?point|replicate|plate|lane|dose|age|passage|donor|hours|gem_group"
    r"|sample|cell|well|barcode|(.*_|entrez|(ncbi|entrez)?gene|tax|hgnc|sample|cell|tx)(id|name)"
    r"|entrez(_?gene)?|hgnc|description|chr(om(osome)?)?|seqnames?|start|end|strand|width|length"
    r"|(n|num|pct|log1p|total|percent|frac)_[a-z]{2}.*(?<!\d)|n(umi|gene|count|feature)s?(_.*)?|__.*"
    r"|.*_(length|len|size|score|rate|factors?|content|position|start|end|pct|percent|barcode)"
    r"|(gene|tx|eff(ective)?)length|sizefactor|umi_counts?|(.*_)?clusters?|leiden|louvain"
    r"|pseudotime|rin_?e|rin_(value|number)|rqn|dv200|base_?mean|ave_?expr|log_?cpm|lfc_?se"
    r"|(avg_)?log2?_?(fc|fold_?changes?)|fold_?change|fdr|bonferroni"
    r"|(adj(usted)?_)?[pq]_?val(ue)?s?(_adj)?|p_?adj(ust(ed)?)?"
)
# These are also genes, most of them the fly's.
_ALSO_GENES = ("rep", "moi", "rin", "tin", "gc", "sd", "se", "stat", "rank", "stop", "time")
_CONTROL_INSIDE = re.compile(rf"(?:^|[_. ])(?:s[ghi]-?)?((?i:{CONTROL_WORD.pattern}))(?![^-_. ])")
_NUMBERING = re.compile(r"|unnamed(:_0)?|x|v1|_1|index|row(_?(names?|number))?|#|no_?")


def column_key(name: str) -> str:
    return re.sub(r"[\s.-]+", "_", name.strip().lower())


def is_usual_annotation(name: str) -> bool:
    key = column_key(name)
    return name == "RIN" or key in LABEL_COLUMNS or bool(_ANNOTATION.fullmatch(key))


def may_be_annotation(name: str) -> bool:
    return column_key(name) in _ALSO_GENES


def is_row_numbers(heading: str, values: pd.Index | pd.Series) -> bool:
    """Numbers that R, pandas or anndata gave the rows, which sorting may since have mixed."""
    if not _NUMBERING.fullmatch(column_key(str(heading))):
        return False
    found = set(map(str, values))
    return any(found == set(map(str, range(k, len(values) + k))) for k in (0, 1))


def plain_name(name: str) -> str:
    """A sample's name without what featureCounts, Cell Ranger and R's make.names do to it."""
    if match := re.fullmatch(r"(.*/)?(.*?)(\.sorted|_?Aligned\..*)?\.(bam|sam|cram)", name):
        name = match[2] or (match[1] or "").rstrip("/").rpartition("/")[2]
    return re.sub(r"^X(?=\d)|(?<=[ACGT]{12})\.1$", "", re.sub(r"\W", ".", name)).lower()


def matcher(patterns: list[str]) -> Callable[[str], bool]:
    """A test for labels given with `*` as the only wildcard, in any letter case."""
    joined = "|".join(re.escape(pattern).replace(r"\*", ".*") for pattern in patterns)
    expression = re.compile(joined, re.IGNORECASE)
    return lambda label: bool(patterns and expression.fullmatch(label))


def control_test(patterns: list[str] | None) -> Callable[[str], bool]:
    """Whether a name looks like a control's, with no regard to the file's other labels."""
    return matcher(patterns) if patterns else _has_control_word


def _has_control_word(label: str) -> bool:
    found = _CONTROL_INSIDE.search(label)
    return found is not None and not re.fullmatch(
        f"{GENE_LIKE_CONTROL.pattern}|CTRL|Ctrl|Scr|Nc", found[1]
    )
