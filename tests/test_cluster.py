"""Runs through a real SLURM, a slow file system and conda give the local run's scores."""

import re
import subprocess

import pytest
import yaml
from helpers import assert_same_scores, cli

pytestmark = pytest.mark.slow
GREEDY = """
import os, time, anchorscreen

def greedy(adata):
    '''The first job takes more memory than it asked for, and no more than twice that.'''
    if not os.path.exists(marker := os.path.join(os.path.dirname(__file__), "asked")):
        asked = os.popen("squeue --noheader --jobs $SLURM_JOB_ID --format %m").read()
        open(marker, "w").write(asked.strip().removesuffix("M"))
    ballast = b"x" * (int(open(marker).read()) * 2**20)
    time.sleep(3)
    return anchorscreen.fit(adata, "lasso")
"""
PROMPT = ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "1"]


def submitted():
    """State, partition, account and memory of every job so far."""
    listing = subprocess.check_output(
        ["squeue", "--noheader", "--states=all", "--format=%i %T %P %a %m"], text=True
    )
    return {line.split()[0]: line.split()[1:] for line in listing.splitlines()}


@pytest.mark.slurm
def test_the_demo_through_slurm_keeps_the_users_partition(tmp_path):
    cli("init", cwd=tmp_path)
    profile = tmp_path / "profiles/slurm/config.yaml"
    profile.write_text(
        re.sub(r"# (default-res|  slurm_)", r"\1", profile.read_text()).replace(
            "my_partition", "mine"
        )
    )
    before = submitted()
    cli("run", "--out", "on cluster", "--", "--profile", "profiles/slurm", *PROMPT, cwd=tmp_path)
    jobs = [job for number, job in submitted().items() if number not in before]
    assert len(jobs) >= 4
    assert {tuple(job[1:3]) for job in jobs} == {("mine", "my_account")}
    cli("run", "--out", "local", cwd=tmp_path)
    assert_same_scores(tmp_path / "local/demo", tmp_path / "on cluster/demo")


@pytest.mark.slurm
def test_a_job_killed_for_memory_is_retried_with_more(tmp_path):
    cli("init", cwd=tmp_path)
    cli("simulate", "a.h5ad", "--genes", 30, cwd=tmp_path)
    (tmp_path / "mine.py").write_text(GREEDY)
    flags = ["--subsamples", 0, "--set", "jobs=1"]
    before = submitted()
    cli(
        "run",
        "a.h5ad",
        "--methods",
        "mine:greedy",
        *flags,
        "--",
        "--profile",
        "profiles/slurm",
        *PROMPT,
        cwd=tmp_path,
    )
    jobs = [job for number, job in submitted().items() if number not in before]
    (killed,) = [job for job in jobs if job[0] not in ("COMPLETED", "COMPLETING")]
    assert killed[3] == f"{(tmp_path / 'asked').read_text()}M"
    cli("run", "a.h5ad", "--methods", "lasso", *flags, "--out", "local", cwd=tmp_path)
    (tmp_path / "local/a/scores/lasso.parquet").rename(tmp_path / "local/a/scores/greedy.parquet")
    assert_same_scores(tmp_path / "local/a", tmp_path / "results/a")


# Runs a job at once, and then hides what it wrote for three seconds, as an NFS client may.
LATE = """
touch started && sh "$1" >&2
for path in $(find */work -mindepth 2 -newer started \\( -name '*.npz' -o -name design.json \\)); do
    mv "$path" "$path.late"
    (sleep 3; mv "$path.late" "$path") >/dev/null 2>&1 &
    echo "$path" >> hidden
done
echo 1
"""


def test_outputs_that_appear_late(finished, screen_file, tmp_path):
    (tmp_path / "submit").write_text(LATE)
    profile = {
        "executor": "cluster-generic",
        "cluster-generic-submit-cmd": f"bash {tmp_path}/submit",
        "jobs": 1,
        "latency-wait": 60,
        "seconds-between-status-checks": 1,
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(profile))
    flags = ["--methods", "lasso", "--subsamples", 6, "--set", "jobs=1"]
    cli("run", screen_file, *flags, "--", "--profile", tmp_path, cwd=tmp_path)
    assert_same_scores(tmp_path / "results/screen", finished)
    assert "batch0" in (tmp_path / "results/hidden").read_text()


def test_the_profiles_suit_their_plugins(screen_file, tmp_path):
    cli("init", cwd=tmp_path)
    assert (
        "load"
        in cli("run", screen_file, "--", "--profile", "profiles/lsf", "-n", cwd=tmp_path).text
    )
    slurm = yaml.safe_load((tmp_path / "profiles/slurm/config.yaml").read_text())
    # Only then does the plugin leave squeue for sacct wherever a job could end unseen.
    assert 3 * slurm["slurm-init-seconds-before-status-checks"] >= 180


@pytest.mark.conda
def test_jobs_run_in_the_conda_environment(finished, screen_file, tmp_path):
    config = screen_file.with_name("config.yaml")
    cli("run", screen_file, "--config", config, "--", "--sdm", "conda", cwd=tmp_path)
    assert_same_scores(finished, tmp_path / "results/screen")
    assert '"snakemake"' not in (tmp_path / "results/screen/provenance.json").read_text()
