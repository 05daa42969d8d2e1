"""Sources of knowledge as their makers publish them, and how their genes are matched."""

import gzip
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import make_screen, random_screen

from anchorscreen import InputError, validate
from anchorscreen.data.screen import Screen
from anchorscreen.knowledge import public
from anchorscreen.knowledge.kernel import dots
from anchorscreen.knowledge.library import Knowledge
from anchorscreen.settings.prediction import Prediction, knowledge_files
from anchorscreen.settings.reading import Reading

GENES = pd.Index(["TP53", "MYC", "KRAS", "EGFR"])
SETS = {"x": ["TP53", "MYC"], "y": ["MYC", "KRAS", "EGFR"]}
# Of four genes, a set of two counts log(5/2), and one of three log(5/3).
X, Y = np.log([5 / 2, 5 / 3]) / np.hypot(*np.log([5 / 2, 5 / 3]))
COSINES = [[1, X, 0, 0], [X, 1, Y, Y], [0, Y, 1, 1], [0, Y, 1, 1]]
PAIRS = [(gene, term) for term, genes in SETS.items() for gene in genes]
OBO = """format-version: 1.2
data-version: releases/2026-07-26

[Term]
id: GO:1
name: repair

[Term]
id: GO:2
name: excision
is_a: GO:1 ! repair

[Term]
id: GO:3
name: ligation
relationship: part_of GO:1 ! repair

[Term]
id: GO:4
name: control of repair
relationship: regulates GO:1 ! repair

[Typedef]
id: part_of
"""
LINKS = "protein1 protein2 combined_score\n" + "".join(
    f"4932.{a} 4932.{b} {score}\n4932.{b} 4932.{a} {score}\n"
    for a, b, score in [("Y1", "Y2", 900), ("Y3", "Y4", 800), ("Y1", "Y3", 399)]
)
INFO = "#string_protein_id\tpreferred_name\tprotein_size\tannotation\n" + "".join(
    f'4932.Y{k + 1}\t{gene}\t100\t"An unclosed quote\n' for k, gene in enumerate(GENES)
)


def gaf(*rows):
    lines = (
        f"SGD\tS1\t{symbol}\t{relation}\t{term}\tPMID:1\t{evidence}\t\tP\t\t{others}\tgene\ttaxon:1"
        "\t20260101\tSGD\t\t\n"
        for symbol, term, relation, evidence, others in rows
    )
    return "!gaf-version: 2.2\n!date-generated: 2026-07-28\n" + "".join(lines)


GAF = gaf(
    ("TP53", "GO:2", "involved_in", "IDA", "Y1|both"),
    ("MYC", "GO:3", "involved_in", "IDA", "Y2|both"),
    ("KRAS", "GO:4", "involved_in", "IDA", "Y3|MYC"),
    ("KRAS", "GO:2", "NOT|involved_in", "IDA", "Y3|MYC"),
    ("EGFR", "GO:1", "involved_in", "ND", "Y4"),
)


def read(*entries, genes=GENES, var=None, reading=None, **settings):
    adata = make_screen(np.zeros((2, len(genes))), ["control", genes[0]], genes)
    screen = Screen(adata.X, adata.obs, adata.var.assign(**var or {}))
    given = Prediction.checked({"knowledge": entries, **settings})
    return Knowledge.read(given, screen, reading or Reading())


def cosines(knowledge, genes=GENES, source=0):
    vectors = knowledge.vectors(pd.Index(genes))[source]
    return dots(vectors, vectors)


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.gmt.gz", "x\tna\tTP53\tMYC\t\r\ny\thttp://y\tMYC\tKRAS\tEGFR\tMYC\r\n"),
        ("a.tsv", "gene\tterm\n" + "".join(f"{g}\t{t}\n" for g, t in PAIRS)),
        ("no_header.csv", "".join(f"{g.lower()},{t}\n" for g, t in PAIRS)),
        ("term_first.csv", "\ufeffterm;gene;note\n" + "".join(f"{t};{g};n\n" for g, t in PAIRS)),
        ("case.csv", "gene,term\nTP53,X\nMyc,x\nMYC,y\nKRAS,Y\nEGFR,y\n"),
        ("quote.gmt", 'x\t"an open quote\tTP53\tMYC\n"y"\t\tMYC\tKRAS\t"EGFR"\n'),
        ("clusters.csv", "gene,cluster\n" + "".join(f"{g},{len(SETS[t])}\n" for g, t in PAIRS)),
        ("a.gaf", gaf(*((g, t, "enables", "IDA", "") for g, t in PAIRS))),
    ],
)
def test_gene_sets_give_the_hand_worked_cosines_in_any_format(tmp_path, name, text):
    knowledge = read(written(tmp_path / name, text))
    np.testing.assert_allclose(cosines(knowledge), COSINES, atol=1e-6)
    assert knowledge.notes[0].endswith("covers 1 of 1 targets and 4 of 4 genes")


def test_a_network_likens_neighbours_by_their_weight_whichever_way_the_edge_points(tmp_path):
    path = written(tmp_path / "n.csv", "a,b,weight\nTP53,MYC,10\nEGFR,KRAS,5\n")
    knowledge = read(path)
    assert knowledge.sources[0].kind == "network"
    np.testing.assert_allclose(cosines(knowledge)[[0, 2, 0], [1, 3, 2]], [1, 0.8, 0], atol=1e-6)


@pytest.mark.parametrize("name", ["f.csv", "f.parquet", "f.h5ad"])
def test_features_are_standardised(tmp_path, name):
    table = pd.DataFrame({"a": [1.0, 2, 3, 6], "b": [5e6, 1e6, 3e6, 0], "c": 0.1}, GENES)
    writers = {"csv": table.to_csv, "parquet": table.to_parquet}
    writers.get(name[2:], anndata.AnnData(table).write_h5ad)(tmp_path / name)
    z = ((table - table.mean()) / table.std(ddof=0))[["a", "b"]].to_numpy()
    np.testing.assert_allclose(cosines(read(tmp_path / name)), z @ z.T / 2, atol=1e-5)


@pytest.mark.parametrize("form", ["h5ad", "wide", "long"])
def test_another_screen_is_recognised_and_its_pairs_are_found(tmp_path, form):
    adata, path = random_screen(genes=12, targets=8), tmp_path / "other.csv"
    table = adata.to_df().set_axis(adata.obs["perturbation"])
    changes = (table - table.loc["control"].mean()).drop("control")
    if form == "h5ad":
        del adata.obs["batch"]
        adata.write_h5ad(path := path.with_suffix(".h5ad"))
    elif form == "wide":
        table.to_csv(path)
    else:
        changes.rename_axis(columns="gene").stack().rename("logFC").to_csv(path)
    knowledge = read(path, genes=[f"G{k}" for k in range(12)])
    (z,) = knowledge.same_pairs(pd.Index([*changes.index, "g11"]), pd.Index(["G9", "none"]))
    assert np.corrcoef(z[:-1, 0], changes["g9"])[0, 1] == pytest.approx(1)
    assert np.isnan(z[-1]).all() and np.isnan(z[:, 1]).all()


def test_annotations_climb_the_ontology_and_negations_are_left_out(tmp_path):
    knowledge = read(written(tmp_path / "a.gaf.gz", GAF), written(tmp_path / "go.obo", OBO))
    np.testing.assert_array_equal(cosines(knowledge)[0] > 0, [True, True, False, False])
    assert list(knowledge.rows(["y1", "both", "MYC", "EGFR"])[0]) == [0, -1, 1, -1]
    assert knowledge.sources[0].version == "annotations 2026-07-28, ontology releases/2026-07-26"


def test_strings_links_are_named_by_the_file_beside_them(tmp_path):
    links = written(tmp_path / "4932.protein.links.v12.0.txt.gz", LINKS)
    with pytest.raises(InputError, match=r"protein\.info"):
        read(links)
    info = written(tmp_path / "4932.protein.info.v12.0.txt", INFO)
    assert knowledge_files(Prediction(knowledge=[links, "yeast"])) == [links, info]
    for genes in (GENES, ["Y1", "Y2", "Y3", "Y4"]):
        found = cosines(read(links, info, genes=genes), genes)
        np.testing.assert_allclose(found[0], [1, 1, 0, 0], atol=1e-6)


def test_genes_are_matched_through_other_name_columns_and_aliases(tmp_path):
    path = written(tmp_path / "s.gmt", "x\t\tp53\tMYC\ny\t\tMYC\tKRAS\tENSG04.7\n")
    aliases = written(tmp_path / "aliases.csv", "ENSG01,P53\nENSG09,other\n")
    ids = [f"ENSG0{k}" for k in range(1, 5)]
    found = read(path, genes=ids, var={"symbol": GENES}, reading=Reading(aliases=aliases))
    np.testing.assert_allclose(cosines(found, ids), COSINES, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gmt", "x\t\tYAL001C\tYAL002W\n", "none of its genes, such as 'YAL001C'"),
        ("a.tsv", "gene\tterm\nYAL001C\tx\nYAL002W\tx\n", "none of its genes"),
        ("a.gmt", "x,,TP53,MYC\n", "separated by tabs"),
        ("a.gaf", GAF[:-50], "cut off"),
        ("a.csv", "gene,a,b\nTP53,1,(2)\nMYC,2,(3)\nKRAS,3,4\n", "line 2, column 'b'"),
        ("a.csv", "a,b,w\nTP53,MYC,1\nKRAS,MYC,1e999\n", "finite"),
        ("a.obo", OBO, "only names things"),
        ("a.txt", "gene\nTP53\nMYC\n", "two columns"),
        ("a.csv", "a,b,w\nTP53,MYC,1\nKRAS,MYC,2\nEGFR,MYC,high\n", "line 4"),
    ],
)
def test_a_file_that_cannot_serve_is_refused_by_name(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(written(tmp_path / name, text))


def test_the_screen_itself_is_no_knowledge(tmp_path):
    for name in ("screen.h5ad", "copy.h5ad"):
        random_screen().write_h5ad(tmp_path / name)
    with pytest.raises(InputError, match="this is the screen itself"):
        validate(tmp_path / "screen.h5ad", knowledge=tmp_path / "copy.h5ad", progress=False)


@pytest.fixture
def makers(tmp_path, monkeypatch):
    """Both sites on loopback, laid out as their docs say. It gives the list of requests."""
    site, requests = tmp_path / "site", []
    written(site / "annotations/gaf/YEAST-mod.gaf.gz", GAF)
    written(site / "ontology/go-basic.obo", OBO)
    written(site / "download/protein.links.v12.0/4932.protein.links.v12.0.txt.gz", LINKS)
    written(site / "download/protein.info.v12.0/4932.protein.info.v12.0.txt.gz", INFO)

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(public, "GENE_ONTOLOGY", address)
        monkeypatch.setattr(public, "STRING", f"{address}/download")
        monkeypatch.setattr(public, "download", partial(public.download, pause=0))
        yield requests
        server.shutdown()


def test_an_organism_is_downloaded_once_and_only_when_asked_for(tmp_path, makers):
    assert "set `knowledge` to yeast" in read(knowledge_folder=tmp_path / "kept").notes[0]
    assert makers == []
    for _ in range(2):
        knowledge = read("yeast", genes=["Y1", "Y2", "Y3"], knowledge_folder=tmp_path / "kept")
    assert len(makers) == 4
    assert [source["version"] for source in knowledge.versions] == [
        "annotations 2026-07-28, ontology releases/2026-07-26",
        "v12.0",
    ]
    assert list(knowledge.coverage["genes"]) == [3, 3]


def test_a_failed_download_names_the_files_to_fetch_by_hand(tmp_path, makers):
    with pytest.raises(InputError, match=r"404.*9606\.protein\.info\.v12\.0"):
        read("human", knowledge_folder=tmp_path / "kept")
