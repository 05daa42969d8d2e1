"""A stranger's install, in a clean environment outside the clone."""

import subprocess
import sys

import pytest
from helpers import PUBLIC, ROOT

from anchorscreen.io.result_tables import read_table


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_a_preset_and_a_real_block_run(source, tmp_path):
    def run(*words):
        subprocess.run(list(map(str, words)), cwd=tmp_path, check=True)

    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
        (target,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "clean")
    run("clean/bin/pip", "install", "--quiet", target)
    run("clean/bin/anchorscreen", "run")
    assert read_table(tmp_path / "results/demo/summary.tsv")["beats_chance"].any()
    run("clean/bin/anchorscreen", "simulate", "a.RData", "--genes", 40)
    run("clean/bin/anchorscreen", "run", "a.RData", "--config", "long_ha2022", "--subsamples", 3)
    assert set(read_table(tmp_path / "results/long_ha2022/summary.tsv")["truth"]) == {
        "outside_controls"
    }
    if PUBLIC.exists():
        run("clean/bin/anchorscreen", "run", PUBLIC / "yeast/blocks/block_01.tsv")
        assert read_table(tmp_path / "results/block_01/summary.tsv")["n_pairs"].max() == 2450
