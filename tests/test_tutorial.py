"""The tutorial's commands and code run as written, and print what it quotes."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, public

import anchorscreen

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)


@pytest.mark.slow
def test_the_tutorial(tmp_path, monkeypatch):
    (tmp_path / "screen.h5ad").symlink_to(public("screens/renge_hipsc.h5ad"))
    for name in ("go_bp.gmt.gz", "reactome.gmt.gz", "string.tsv.gz"):
        (tmp_path / name).symlink_to(public(f"knowledge/human/{name}"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names, printed = {}, ""
    for language, code in BLOCKS:
        if language == "sh":
            done = subprocess.run(code, shell=True, capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stderr
            printed = " ".join(done.stdout.split())
        elif language == "python":
            exec(code, names)
        else:
            for quoted in re.split("[…\n]", code):
                assert " ".join(quoted.split()) in printed

    from_command = anchorscreen.load("results/screen").next_targets
    pd.testing.assert_frame_equal(anchorscreen.load("from_python").next_targets, from_command)
    assert not set(from_command["gene"]) & set(names["results"].targets["perturbation"])
    assert len(names["aimed"].next_targets) == 10
    assert Path("curves.pdf").exists() and Path("from_python/report.html").exists()
