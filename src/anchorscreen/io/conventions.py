"""What labs call their columns, controls and missing labels."""

import re
from collections.abc import Callable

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
_ANNOTATIONS = {
    "batch", "day", "time", "timepoint", "replicate", "rep", "plate", "lane", "dose", "gem_group",
    "umi_count", "ncount_rna", "nfeature_rna", "chromosome", "chr", "start", "end", "length",
    "age", "passage", "moi", "donor", "hours", "pseudotime", "library_size", "lib_size",
    "size_factor", "s_score", "g2m_score", "doublet_score", "rin_score", "growth_rate",
}  # fmt: skip
_MORE_ANNOTATIONS = re.compile(
    r"(.*_|entrez)(id|name|barcode)|(n|pct|log1p|total|percent)_.*|n(umi|gene)|__.*"
    r"|(.*_)?clusters?|leiden|louvain"
)
UNLABELLED = {"", "nan", "none", "null", "na", "n/a", "<na>", "excluded", "unassigned", "unknown"}

_CONTROLS = re.compile(
    r"(s[ghi]|g)?[-_]?(control|ctrl|non[-_ ]?target(ing)?|neg(ative)?[-_ ]?(control|ctrl)|ntc"
    r"|scrambled?|safe[-_ ]?(targeting|harbou?r)|wild[-_ ]?type|unperturbed|parental)s?"
    r"([-_ .]?\d+|[-_ ].*)?"
    r"|((s[ghi])?nt|s[ghi][-_]?(nc|scr))([-_ .]?g?\d+)?|wt([-_ .].*|\d+)?",
    re.IGNORECASE,
)
# Genes that the pattern would take for controls.
_GENES = re.compile(r"WT1([-_ .].*)?|Wt1([-_ .].*)?|CTRL|Ctrl|NT[345]|NTG[12]|NTC20")


def column_key(name: str) -> str:
    return re.sub(r"[\s.-]+", "_", name.strip().lower())


def is_usual_annotation(name: str) -> bool:
    """Names in capitals, such as TIME, may be genes."""
    key = column_key(name)
    usual = key in _ANNOTATIONS or key in LABEL_COLUMNS or _MORE_ANNOTATIONS.fullmatch(key)
    return bool(usual) and not name.isupper()


def matcher(patterns: list[str]) -> Callable[[str], bool]:
    """A test for labels given with `*` as the only wildcard, in any letter case."""
    joined = "|".join(re.escape(pattern).replace(r"\*", ".*") for pattern in patterns)
    expression = re.compile(joined, re.IGNORECASE)
    return lambda label: bool(patterns and expression.fullmatch(label))


def control_test(patterns: list[str] | None) -> Callable[[str], bool]:
    return matcher(patterns) if patterns else lambda label: bool(_CONTROLS.fullmatch(label))


def could_be_gene(label: str) -> bool:
    return bool(_GENES.fullmatch(label))
