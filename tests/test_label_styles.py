"""Whole sets of labels, since a label is judged against the others of its file."""

import random

import numpy as np
import pandas as pd
import pytest

from anchorscreen import InputError
from anchorscreen.data.dataset import prepare
from anchorscreen.io.raw import Raw
from anchorscreen.settings.reading import Reading

GENES = ["TP53", "MYC", "KLF1", "ELF1", "CD5", "ATF6", "ATF2", "NKX2-1", "T", "AR", "WT1", "GATA3"]
UNMEASURED = ["FOXA1", "SOX9", "PTEN", "HLA-DRB1", "NKX2-5", "C19orf26", "APOE", "KIAA1804"]
C = "control"


def dataset(labels, genes=GENES, column="perturbation", **settings):
    obs = pd.DataFrame({column: list(labels)}, [f"c{k}" for k in range(len(labels))])
    raw = Raw(np.full((len(obs), len(genes)), 0.5), obs, pd.DataFrame(index=genes))
    return prepare(raw, Reading.checked(settings))


def read_as(labels, genes=GENES, **settings):
    found = dataset(labels, genes, **settings).obs["perturbation"]
    return {label: found.get(f"c{k}") for k, label in enumerate(labels)}


def table(text):
    """`label=reading` pairs. A label alone is read as itself, and `label=` is dropped."""
    pairs = (entry.replace("~", " ").partition("=") for entry in text.split())
    return {label: (reading or None) if sign else label for label, sign, reading in pairs}


STYLES = {
    "Norman": """NegCtrl0_NegCtrl0__NegCtrl0_NegCtrl0=control NegCtrl10_NegCtrl0=control
        NegCtrl0_KLF1__NegCtrl0_KLF1=KLF1 MYC_KLF1__MYC_KLF1_2=KLF1+MYC PTEN_NegCtrl0=PTEN
        NegCtrl0_PTEN=PTEN PTEN_MYC=MYC+PTEN C19orf26_NegCtrl0=C19orf26 FOXA1_SOX9=FOXA1+SOX9""",
    "Dixit": """p-sgELF1-2=ELF1 p-sgELF1-4=ELF1 p-sgMYC-1=MYC p-sgFOXA1-10=FOXA1
        p-INTERGENIC393453=control p-sgNKX2-5-1=NKX2-5 p-sgELF1-2,p-sgMYC-1=ELF1+MYC""",
    "Dixit, mouse": "m_Tp53_3=TP53 m_Myc_1=MYC m_Spi1_2=Spi1 m_MouseNTC_100_A_67005=control",
    "Shifrut": "ES.sg10.CD5=CD5 ES.sg1.MYC=MYC ES.sg26.PTEN=PTEN ES.sg34.NonTarget=control",
    "Frangieh": """NO_SITE_1=control ONE_NON-GENE_SITE_12=control MYC_1=MYC HLA-B_2=HLA-B
        NO_SITE_1;MYC_1=MYC MYC_1;HLA-B_2=HLA-B+MYC""",
    "Adamson": """3x_neg_ctrl_pMJ144-1=control 3x_neg_ctrl_pMJ144-2=control 62(mod)_pBA581=control
        ATF6_only_pMJ145=ATF6 PERK_only_pMJ146=PERK IRE1_only_pMJ148=IRE1 Gal4-4(mod)_pBA582=control
        PERK_IRE1_pMJ154=IRE1+PERK ATF6_PERK_IRE1_pMJ158=ATF6+IRE1+PERK OST4_pDS353=OST4 *=""",
    "featureCounts": """/a/MYC_study/ATF2_KO_rep1.bam=ATF2 /a/MYC_study/PTEN_KO_rep2.bam=PTEN
        /a/MYC_study/WT_rep1.bam=control""",
    "sorted": "bam/MYC_1.sorted.bam=MYC bam/PTEN_2.sorted.bam=PTEN bam/NT_1.sorted.bam=control",
    "TAP-seq": """CROPseq_dCas9_DS_MYC_+_95907328.23-P1P2=MYC CROPseq_dCas9_DS_HS2-A=HS2
        CROPseq_dCas9_DS_non-targeting_00007=control CROPseq_dCas9_DS_GATA3-D=GATA3
        CROPseq_dCas9_DS_PTEN_-_124194976-P1P2+CROPseq_dCas9_DS_AR_+_1076.23=AR+PTEN
        CROPseq_dCas9_DS_non-targeting_00007|CROPseq_dCas9_DS_HS2-B=HS2""",
    "Replogle": """1_MYC_P1P2_ENSG00000136997=MYC 2_PTEN_P1_ENSG00000171862=PTEN
        3_SOX9_ENST00000245479.2,ENST00000245480.1_ENSG00000125398=SOX9 5_AR_P2_nan=AR
        4_non-targeting_non-targeting_non-targeting=control""",
    "Papalexi": "MYCg1=MYC ATF2g2=ATF2 PTENg3=PTEN NTg5=control",
    "Datlinger": """Tcrlibrary_MYC_2=MYC Tcrlibrary_AR_1=AR Tcrlibrary_PTEN_1=PTEN CTRL00022=control
        Essential_library_ATF2_1=ATF2 Essential_library_CD5_3=CD5""",
    "a knockout in a wild type": "WT=control WT-TP53KO=TP53 WT-PTENKO=PTEN WT_sgMYC=MYC",
    "matched wild types": """TP53_WT_1=control TP53_KO_1=TP53 WT_MYC=control KO_MYC=MYC
        PTEN_WT=control PTEN_KO=PTEN TP53_KO_MYC_WT=TP53 ATF2WT=control ATF2KO=ATF2""",
    "genotypes": "Tp53+/+=control Tp53-/-=TP53 Tp53+/-=Tp53_het ΔMYC=MYC",
    "an unmeasured target beside a control": "NT=control NT_FOXA1=FOXA1 SOX9_ctrl=SOX9 MYC",
    "letters that end a name": "HLA_A HLA_B NKX2_5 NKX2_8 MYC control",
    "letters that tag guides": "MYC_A=MYC MYC_B=MYC PTEN_A=PTEN PTEN_B=PTEN NT_A=control",
    "short genes": "MYC_T=MYC+T T_AR=AR+T T_g1=T AR-KO=AR control",
    "clones": "TP53_CL1=TP53 TP53_CL2=TP53 MYC_CL1=MYC MYC_CL2=MYC PTEN_CL1=PTEN WT_CL1=control",
    "variants": "MYC MYC_enh MYC_OE MYC_G12D GATA3-AS1 AR-RBM4 MYC_enh_g2=MYC_enh control",
    "one mode throughout": "MYC_OE=MYC KLF1_OE=KLF1 PTEN_OE=PTEN GFP=control",
    "stand-ins beside controls": "NT=control AAVS1_1=AAVS1 MYC_1=MYC",
    "conditions": "MYC_day3=MYC MYC_day7=MYC ctrl_day3=control MYC_male=MYC ctrl_male=control",
    "other joints": "TP53-MYC=MYC+TP53 TP53&PTEN=PTEN+TP53 MYC/AR=AR+MYC MYC~AR=AR+MYC NKX2-1",
    "like tags": "PROM1_1=PROM1 C9_1=C9 Tsg101_1=Tsg101 SKO1_1=SKO1 sgNeg_1=control",
    "full width": "ｃｏｎｔｒｏｌ=control ＭＹＣ=MYC",
    "contrasts": "MYC_vs_ctrl=MYC PTEN~vs.~WT=PTEN",
    "no call": """Doublet= no_guide= not~assigned= -= #N/A= Negative= Unassigned_2= MYC+multiplet=
        NT+unknown= MYC+nan=MYC NT=control ?=""",
    "nothing is measured": "lib_FOXA1_1=FOXA1 lib_FOXA1_2=FOXA1 lib_SOX9_1=SOX9 lib_NT_1=control",
}


@pytest.mark.parametrize("style", STYLES)
def test_styles(style):
    expected = table(STYLES[style])
    assert read_as(expected) == expected
    assert read_as(list(expected)[::-1]) == expected


@pytest.mark.parametrize(
    ("control", "labels"),
    [
        ("safe*", "safe_1=control MYC_1|safe_1=MYC safe_1|PTEN_1=PTEN safe_1_MYC_1=MYC"),
        ("*olf*", "lib_olf_01=control lib_MYC_1=MYC lib_MYC_1+lib_olf_01=MYC"),
        ("Dud*", "Dud0_Dud1=control KLF1_Dud0=KLF1 Dud0_KLF1=KLF1 Dud0_PTEN=PTEN"),
        ("*NT*", "NT_1=control NT2=control WNT5A_1=WNT5A WNT5A"),
        ("*_WT", "TP53_WT=control TP53"),
        (["WT", "TP53_WT"], "TP53_WT=control WT=control TP53"),
        ("NO_*", "NO_SITE_1=control NO_SITE_2=control MYC_1=MYC NO_SITE_1|MYC_1=MYC"),
        ("CD5", "CD5_g1=control MYC_g1=MYC NT CD5_g1|MYC_g1=MYC"),
    ],
)
def test_control_patterns_apply_to_each_guide(control, labels):
    assert read_as(table(labels), [*GENES, "WNT5A"], control=control) == table(labels)


def test_a_pattern_sees_the_label_as_it_is():
    expected = table("x_NT_1=control x_MYC_+_12.23-P1=MYC x_AR_-_7.23+x_PTEN_+_8.23=AR+PTEN")
    assert read_as(expected, target_pattern=r"x_(\w+?)_[-+\d]") == expected
    expected = table("lib|MYC|1=MYC lib|NT|1=control")
    assert read_as(expected, target_pattern=r"\|(\w+)\|") == expected


@pytest.mark.parametrize(
    ("labels", "shown"),
    [
        ("TP53_C1 TP53_C2 MYC_C1 MYC_C2 control", "TP53_C2"),  # C2 is a gene
        ("TP53_WT TP53 control", "TP53_WT"),
        ("MYC_ctrl MYC_KO control", "MYC_ctrl"),
        ("MYC_LPS MYC_IFN ctrl_LPS ctrl_IFN", "ctrl_LPS"),
        ("MYC-LPS KLF1-LPS MYC control", "MYC-LPS"),
        ("TP53_BIO1 TP53_BIO2 control", "TP53_BIO2"),
        ("pos_ctrl neg_ctrl MYC", "pos_ctrl"),
        ("Negative MYC", "Negative"),
        ("T_MYC T_KLF1 T_ctrl", "T_ctrl"),
    ],
)
def test_a_doubt_stops_and_shows_the_labels(labels, shown):
    with pytest.raises(InputError, match=f"two ways: .*'{shown}'.*Set `labels`"):
        read_as(labels.split(), [*GENES, "C2"])


def test_what_is_rare_in_a_library_is_part_of_a_name():
    genes = [*GENES, *(f"ZNF{k}" for k in range(40))]
    labels = [*genes, "MYC-TP53", "MYC-2", "NKX2-5", "control"]
    assert read_as(labels, genes) == {label: label for label in labels}


def test_labels_record_the_other_targets_that_they_name():
    labels = ["MYC", "KLF1", "PTEN", "myc_enh", "PTEN_enh", "KLF1mut", "dMYC", "control"]
    named = dataset(labels).obs["also_names"]
    assert list(named) == ["", "", "", "MYC", "PTEN", "KLF1", "MYC", ""]


def test_guides_are_kept_where_they_are_known():
    guides = dataset(["NT_g1", "MYC_g2,AR_g1", "MYC_g1"]).obs["guide"]
    assert list(guides) == ["NT_g1", "AR_g1|MYC_g2", "MYC_g1"]
    assert list(dataset(["NT", "MYC-x1"], column="sgRNA").obs["guide"]) == ["NT", "MYC-x1"]
    assert "guide" not in dataset(["NT_rep1", "MYC_rep1", "MYC_rep2"] * 3).obs
    assert "guide" not in dataset(["ctrl", "MYC+ctrl", "MYC+AR"] * 3).obs


def generated(rng):
    """A library's labels in a random style, with the targets that each was written from."""
    joint = rng.choice("__-. ")
    prefix = rng.choice(["", "", "lib", "CROPseq_v2", "p", "Pool1", "K562", "HGLibA"])
    gene = rng.choice(["{}", "{}", "sg{}", "sh{}", "{}KO", f"{{}}{joint}KD", f"KO{joint}{{}}"])
    tag = rng.choice(
        ["{}", "g{}", "sg{}", "rep{}", "R{}", "TSS{}", "clone{}", "P{}", "0{}", "BR{}"]
    )
    tag = rng.choice([tag, tag, tag, "", "letter"])
    control = rng.choice(["NT", "NTC", "control", "non-targeting", "NegCtrl", "Scramble", "WT"])
    between, tag_first = rng.choice("+|;,&_"), rng.random() < 0.2 and tag != "letter"

    def guide(name, number):
        own = control if name == C else gene.format(name)
        ending = "ABC"[number - 1] if tag == "letter" else tag.format(number)
        return joint.join(filter(None, [prefix, *((ending, own) if tag_first else (own, ending))]))

    targets = [C, *rng.sample(GENES, rng.randint(2, 6)), *rng.sample(UNMEASURED, rng.randint(0, 3))]
    cells = [[(name, number)] for name in targets for number in (1, 2)]
    cells += [[(rng.choice(targets), rng.randint(1, 3)) for _ in "ab"] for _ in range(4)]
    return {
        between.join(guide(*one) for one in cell): "+".join(sorted({x for x, _ in cell} - {C})) or C
        for cell in cells
    }


def test_no_generated_style_is_misread_in_silence():
    refused, wrong = 0, []
    for seed in range(400):
        expected = generated(random.Random(seed))
        try:
            found = read_as(expected)
        except InputError:
            refused += 1
        else:
            wrong += [(seed, x, found[x]) for x in expected if found[x] != expected[x]]
    assert not wrong
    assert refused <= 20
