"""From labels, in the conventions of real screens, to targets."""

import anndata
import numpy as np
import pandas as pd
import pytest

from anchorscreen import InputError, read

SYMBOLS = ["MYC", "KLF1", "NKX2-1", "HLA-A", "WT1", "ZC3H18"]
IDS = [f"ENSG0000015854{k}" for k in range(6)]
DROPPED = None


def parsed(tmp_path, labels, by_id=False, column="perturbation", **settings):
    var = (
        pd.DataFrame({"gene_name": SYMBOLS}, IDS)
        if by_id
        else pd.DataFrame({"gene_ids": IDS}, SYMBOLS)
    )
    obs = pd.DataFrame({column: pd.Categorical(labels)}, [f"c{k}" for k in range(len(labels))])
    anndata.AnnData(np.full((len(labels), 6), 0.5), obs, var).write_h5ad(tmp_path / "a.h5ad")
    found = read(tmp_path / "a.h5ad", **settings).obs["perturbation"]
    return [found.get(name) for name in obs.index]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        *[
            (label, "control")
            for label in (
                "ctrl",
                "NT",
                "non-targeting",
                "NTC_3",
                "wt-ea004-1-vs-wt",
                "Non-Targeting_00012",
                "ctrl+ctrl",
                "NTg5",
                "negCtrl1",
                "siCtrl",
                "shNC",
                "sg-NC_2",
                "Parental",
            )
        ],
        *[(label, DROPPED) for label in (None, "", " ", "nan", "excluded")],
        *[
            (label, "MYC")
            for label in (
                "MYC+ctrl",
                "ctrl+MYC",
                "myc",
                "MYC_g1",
                "MYC-sg2",
                "MYC-1",
                "sgMYC",
                "MYCg3",
                "MYC_1|MYC_2",
                "MYC_ctrl",
                IDS[0] + ".7",
            )
        ],
        ("MYC+KLF1+HLA-A", "HLA-A+KLF1+MYC"),
        ("MYC_KLF1", "KLF1+MYC"),
        ("MYC_FOXA1", "FOXA1+MYC"),
        *[(f"MYC{joint}KLF1", "KLF1+MYC") for joint in (",", ";", "_g1_", "_NegCtrl0__")],
        *[
            (f"MYC{tail}", "MYC")
            for tail in ("_rep1", "_KO_1", " KO", "_A", "_+_7590808.23-P1P2", "+nan")
        ],
        *[
            (name, name)
            for name in ("MYC_enh", "MYC_OE", "MYC_G12D", "ARG5,6", "NTG1", "NTC20", "Mycg1")
        ],
        ("ctrl_sgMYC", "MYC"),
        ("shMYC", "MYC"),
        ("CTRL", "control"),
        ("NKX2-1", "NKX2-1"),
        ("NKX2-5", "NKX2-5"),
        ("NKX2-1_g2", "NKX2-1"),
        ("FOXA1_g2", "FOXA1"),
        ("WT1", "WT1"),
        ("WT1_g1", "WT1"),
        ("NTRK1", "NTRK1"),
        ("10023_ZC3H18_P1P2_ENSG00000158545", "ZC3H18"),
        ("10755_non-targeting_non-targeting_non-targeting", "control"),
    ],
)
def test_conventions(label, expected, tmp_path):
    assert parsed(tmp_path, [label, "KLF1"]) == [expected, "KLF1"]


@pytest.mark.parametrize(
    "column", ["gene", "target_gene", "gene_target", "condition", "what_we_did"]
)
def test_symbols_find_their_ensembl_ids_in_any_usual_column(column, tmp_path):
    assert parsed(tmp_path, ["NT", "klf1"], by_id=True, column=column) == ["control", IDS[1]]


def test_settings_for_other_conventions(tmp_path):
    labels = ["lib:MYC:1", "lib:MYC:2/lib:KLF1:1", "AAVS1-7", "doublet", "lib:FOO:3"]
    settings = {
        "target_pattern": r"lib:(\w+)",
        "separator": "/",
        "control": "AAVS1*",
        "exclude": "doub*",
    }
    assert parsed(tmp_path, labels, **settings) == ["MYC", "KLF1+MYC", "control", DROPPED, "FOO"]
    assert parsed(tmp_path, ["MYC"], by_id=True, gene_column="gene_name") == ["MYC"]


def test_genes_and_controls_that_look_alike(tmp_path):
    assert parsed(tmp_path, ["WT1", "WT2", "MYC"]) == ["control", "control", "MYC"]
    assert parsed(tmp_path, ["NT1", "NT2", "WT1"]) == ["control", "control", "WT1"]
    assert parsed(tmp_path, ["none", "MYC"], control="none") == ["control", "MYC"]
    labels = ["AAVS1_g1", "KLF1_g1", "KLF1+MYC", "MYC"]
    assert parsed(tmp_path, labels, control="AAVS1", exclude="KLF1") == [
        "control",
        None,
        None,
        "MYC",
    ]
    (tmp_path / "a.csv").write_text(
        "sample,WT1,YAL015C,CTRL\nWT1,1.5,2,3\nntg1,1,2,3\nCTRL,0,1,2\nNT,0,0,1\n"
    )
    (tmp_path / "names.tsv").write_text("YAL015C\tNTG1\n")
    found = read(tmp_path / "a.csv", aliases=tmp_path / "names.tsv").obs["perturbation"]
    assert list(found) == ["WT1", "YAL015C", "CTRL", "control"]


def test_a_wrong_setting_offers_the_nearest(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'safe'"):
        parsed(tmp_path, ["MYC", "safe"], control="sage")
    with pytest.raises(InputError, match="Did you mean 'perturbation'"):
        parsed(tmp_path, ["MYC"], perturbation="pertubation")
