"""What clusters do: kills, rivals for a folder, full disks, few CPUs and read-only homes."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers import COMMAND, ROOT, assert_same_scores, cli, scores

from anchorscreen.io.result_tables import read_table

pytestmark = pytest.mark.slow
linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's tools")


def arguments(screen_file, out):
    return [
        "run",
        str(screen_file),
        "--config",
        str(screen_file.with_name("config.yaml")),
        "--out",
        str(out),
    ]


def start(words):
    return subprocess.Popen(
        [*COMMAND, *words],
        start_new_session=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finished_jobs(out):
    """The output files that Snakemake has on record as complete, with their times."""
    import base64

    done = {}
    for record in (out / ".snakemake/metadata").glob("*"):
        if not (out / ".snakemake/incomplete" / record.name).exists():
            with contextlib.suppress(ValueError, OSError):
                name = base64.urlsafe_b64decode(record.name).decode()
                done[name] = (out / name).stat().st_mtime_ns
    return done


def test_kills_at_any_moment_end_in_the_unbroken_result(finished, screen_file, tmp_path):
    rng, done = np.random.default_rng(0), {}
    words = [*arguments(screen_file, tmp_path), "--set", "jobs=16"]
    for attempt in range(12):
        process = start(words)
        # Half the moments fall during start-up, and half shortly after some job has ended.
        known = len(finished_jobs(tmp_path))
        while attempt % 2 and process.poll() is None and len(finished_jobs(tmp_path)) == known:
            time.sleep(0.02)
        time.sleep(rng.uniform(0, 0.6 if attempt % 2 else 2))
        (os.kill if attempt % 3 == 0 else os.killpg)(process.pid, signal.SIGKILL)
        assert process.wait() == -signal.SIGKILL, process.stdout.read()
        process.stdout.close()
        time.sleep(0.1)
        done = finished_jobs(tmp_path) | done
    cli(*words)
    assert_same_scores(finished, tmp_path / "screen")
    for name in ("summary.tsv", "curves.tsv", "predictions.tsv"):
        tables = (read_table(folder / name) for folder in (tmp_path / "screen", finished))
        pd.testing.assert_frame_equal(*tables, rtol=1e-9)
    fits = {name: time for name, time in done.items() if "batch" in name}
    assert fits
    assert fits.items() <= finished_jobs(tmp_path).items()
    assert not list(tmp_path.rglob(".partial*"))


def test_no_job_outlives_a_killed_run(screen_file, tmp_path):
    marker = tmp_path / "started"
    (tmp_path / "slow.py").write_text(
        f"import os, time\ndef slow(_):\n    open({str(marker)!r}, 'w').write(str(os.getpid()))\n"
        "    time.sleep(100)\n"
    )
    with start([*arguments(screen_file, tmp_path), "--methods", f"{tmp_path}/slow.py:slow"]) as run:
        while run.poll() is None and not (marker.exists() and marker.read_text()):
            time.sleep(0.05)
        job = psutil.Process(int(marker.read_text()))
        run.kill()
    time.sleep(2)
    assert not job.is_running() or job.status() == psutil.STATUS_ZOMBIE


def test_a_second_run_on_a_folder_in_use_is_refused(finished, screen_file, tmp_path):
    words = [*arguments(screen_file, tmp_path), "--methods", "lasso"]
    with start(words) as first:
        first.stdout.readline()
        assert "another run is using this folder" in cli(*words, "--seed", 5, ok=False).text
        first.communicate()
    assert_same_scores(tmp_path / "screen", finished)


@linux
@pytest.mark.parametrize("room", ["100k", "700k"])
def test_a_full_disk_leaves_nothing_that_looks_complete(room, finished, screen_file, tmp_path):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={room}", "tmpfs", tmp_path], capture_output=True
    ).returncode:
        pytest.skip("cannot mount a small disk")
    try:
        words = [*arguments(screen_file, tmp_path), "--methods", "lasso,correlation"]
        text = cli(*words, ok=False).text
        assert "disk is full" in text
        assert "Traceback" not in text
        assert not (tmp_path / "screen/report.html").exists()
        for path in tmp_path.glob("screen/scores/[!.]*"):
            pd.testing.assert_frame_equal(
                scores(tmp_path / "screen", path.stem), scores(finished, path.stem)
            )
        subprocess.run(["mount", "-o", "remount,size=50m", tmp_path], check=True)
        cli(*words)
        assert_same_scores(tmp_path / "screen", finished, ["lasso", "correlation"])
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


SPY = """
import json, os, time, anchorscreen, psutil, threadpoolctl
from anchorscreen.parallel import worker_count

def spy(adata):
    start, edges = time.time(), anchorscreen.fit(adata, "lasso", n_jobs=8)
    pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    with open(os.environ["SPY"], "a") as file:
        print(json.dumps([max(pools), worker_count(8), start, time.time()]), file=file)
    return edges
"""


@linux
def test_one_cpu_of_affinity_means_one_thread_whatever_the_environment_says(screen_file, tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    variables = {
        "OMP_NUM_THREADS": "16",
        "OPENBLAS_NUM_THREADS": "16",
        "SPY": str(tmp_path / "seen"),
    }
    words = [
        "run",
        screen_file,
        "--methods",
        "spy:spy",
        "--subsamples",
        "0",
        "--cores",
        "8",
        "--set",
        "threads=8",
    ]
    cpu = str(min(os.sched_getaffinity(0)))
    subprocess.run(
        ["taskset", "-c", cpu, *COMMAND, *words],
        cwd=tmp_path,
        env=os.environ | variables,
        check=True,
    )
    seen = sorted(
        (json.loads(line) for line in (tmp_path / "seen").read_text().splitlines()),
        key=lambda s: s[2],
    )
    assert [entry[:2] for entry in seen] == [[1, 1]] * 4
    assert (np.diff(np.ravel([entry[2:] for entry in seen])) > 0).all()


def test_blas_is_held_to_one_thread_inside_fit():
    program = (
        "import anchorscreen, threadpoolctl; from anchorscreen.solvers import gram\n"
        "real, pools = gram.thread_map, threadpoolctl.threadpool_info\n"
        "gram.thread_map = lambda *a: (print(max(p['num_threads'] for p in pools())), real(*a))\n"
        "anchorscreen.fit(anchorscreen.simulate(), n_jobs=2)"
    )
    variables = os.environ | {"OMP_NUM_THREADS": "16", "OPENBLAS_NUM_THREADS": "16"}
    assert subprocess.check_output(
        [sys.executable, "-c", program], env=variables, text=True
    ).split() == ["1"]


@linux
def test_read_only_install_and_home_a_cold_cache_and_awkward_paths(finished, screen_file, tmp_path):
    """As a user without privileges. The input is read-only too."""
    install, home, place = (
        tmp_path / "install",
        tmp_path / "home",
        tmp_path / 'it\'s a "{place}" $HOME',
    )
    for folder in ("src", "scripts", "workflow", "config", "envs"):
        shutil.copytree(
            ROOT / folder, install / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for folder in (home, place):
        folder.mkdir()
    data = shutil.copy(screen_file, place / "my {screen}'s.h5ad")
    subprocess.run(["chmod", "-R", "a-w,a+rX", install, home, data], check=True)
    place.chmod(0o777)
    # It may read anything, since the interpreter can be under root's home, and write nothing.
    powerless = [
        "setpriv",
        "--reuid=65534",
        "--regid=65534",
        "--clear-groups",
        "--securebits=+no_setuid_fixup",
        "--inh-caps=-all,+dac_read_search",
        "--ambient-caps=+dac_read_search",
    ]
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "NUMBA_"))}
    variables |= {"HOME": str(home), "PYTHONPATH": str(install / "src")}

    def as_user(*words):
        return subprocess.Popen(
            [*powerless * (os.geteuid() == 0), *map(str, words)], cwd=place, env=variables
        )

    program = "import anchorscreen as a, sys; a.fit(a.simulate()).to_csv(sys.argv[1])"
    cold = [
        as_user("env", f"NUMBA_CACHE_DIR={place}/cold", sys.executable, "-c", program, f"{k}.csv")
        for k in range(3)
    ]
    assert [process.wait() for process in cold] == [0, 0, 0]
    assert len({(place / f"{k}.csv").read_text() for k in range(3)}) == 1

    run = [
        *COMMAND,
        "run",
        data,
        "--out",
        "out {1}",
        "--subsamples",
        6,
        "--methods",
        "lasso,hidden_icp,icp",
    ]
    assert as_user(*run).wait() == 0
    assert_same_scores(place / "out {1}/my _screen__s", finished)
    compiled = {path: path.stat().st_mtime_ns for path in (place / "out {1}").rglob("*.nb[ci]")}
    assert compiled
    assert (
        as_user(*run[:-1], "anchor,lava,ensemble,hidden_icp", "--truth", "sie,differential").wait()
        == 0
    )
    assert compiled == {
        path: path.stat().st_mtime_ns for path in (place / "out {1}").rglob("*.nb[ci]")
    }
    assert data.read_bytes() == screen_file.read_bytes()
    assert not list(home.iterdir())
