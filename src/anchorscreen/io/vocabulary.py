"""The words that labs write into labels. Each pattern is for a whole word, in any letter case."""

import re


def _words(*patterns: str) -> re.Pattern[str]:
    """A space in a pattern stands for any mark between two words, or none."""
    return re.compile("|".join(patterns).replace(" ", r"[-_.\s]?"), re.IGNORECASE)


WILD_TYPE = _words(r"(wt|wild type|parental)\d*")
CONTROL_WORD = _words(
    WILD_TYPE.pattern,
    r"(neg(ative)? |non target(ing)?)?(control|cn?trl)(guide|forhuman|formouse)*[a-z]?\d*",
    r"(non target(ing|ed)?|scrambled?|safe (targeting|harbou?r)|unperturbed|intergenic)\d*",
    r"((mouse|human)?ntc|nt|nc|scr|ctl)\d*",
    r"no site|(one )?non gene site",  # Frangieh et al. 2021
    r"(\d+|gal4-4)\(mod",  # Adamson et al. 2016
)
# Controls only in a screen that has no others.
STAND_IN = _words("aavs1|rosa26|lacz|luc(iferase)?|e?gfp|mock|untreated|dmso|(empty )?vector|ev")
# Genes that would pass for controls, whether they are measured or not.
GENE_LIKE_CONTROL = re.compile(r"WT1|Wt1|CNTRL|NT[345]|NTG[12]|NTC20|CTL1|SCR1")
# On their own these are controls to some, and to others, such as Seurat, cells without a guide.
NEGATIVE = _words(r"(neg(ative)?|no (target|perturbation))\d*")
POSITIVE = _words(r"(^|[\W_])(pos(itive)?|no[nt]) (control|ctrl|wt)")
NO_CALL = _words(
    r"(un|not |non )(assigned|identified|determined|detected|labell?ed|called|classified|known)",
    r"no (guides?|s?grnas?|call|match|assignment|label|barcode)",
    r"(doublet|multiplet|ambiguous|excluded|missing|undefined)s?",
    r"filtered out|low (quality|confidence|umis?|counts?)|none (detected|found|called)",
    r"multi(ple)?( (guides?|s?grnas?|infect(ed|ion)))?",
)
BLANK = _words(r"nan|none|null|<?na>?|#?n[/.]a\.?|empty|\W+|-1|0|false|#\w+[!?]")

# Says that the gene beside it was perturbed.
MARK = _words(
    r"([cd]?ko|kd|null|del|delta|knock (out|down)|crispr(i|ko)?|rnai|(s[ghi]|g)(rna)?|guide)\d*"
)
TAG = _words(
    r"(rep(licate)?|clone|(alt)?tss|prom(oter)?|lib(rary)?|pool)(\d*|(?-i:[A-Z]))|only|d?cas9|p1p2",
    r"(gsm|[sed]r[rxs])\d{5,}",  # accessions
    r"(?-i:p[A-Z]{2,3}\d{3,}|[ACGT]{12,}|ENS[A-Z]*T\d+(\.\d+)?)",  # plasmid, sequence, transcript
)
# Numbers siblings, unless it ends a name, as in NKX2-5, or is one, as C9.
SERIAL = _words(
    "i{2,3}|iv",
    r"\d+(?-i:[a-z]{0,3})|[a-z](\d+(?-i:[a-z]?))?|(?!linc|ens|y[a-p][lr]\d|s[ghi])[a-z]+0\d+[a-z]?",
)
# These make another target of a gene: a mode does unless the whole screen is of that mode.
MODE = _words(r"(oe|over expression|crispra|orf|mut(ant)?|het)(\d(?!\d))?")
ELEMENT = _words(r"(enh(ancer)?|rescue)\d*|(?-i:AS\d?|[IO]T\d|DT|ps\d*|[A-Z]\d{2,}[A-Z])")
GENE_ID = _words(r"ENS[A-Z]*G\d+(\.\d+)?")
