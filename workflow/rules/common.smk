import json
import re
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from anchorscreen.core.config import workflow_config
from anchorscreen.errors import InputError
from anchorscreen.files import digest
from anchorscreen.pipeline.cleanup import DIGEST
from anchorscreen.pipeline.failures import failures
from anchorscreen.pipeline.fingerprints import code_digest
from anchorscreen.pipeline.job_resources import request
from anchorscreen.pipeline.launching import script_command
from anchorscreen.pipeline.layout import DESIGN, Layout
from anchorscreen.pipeline.supervision import (
    check_out,
    create_stamp,
    fetch_knowledge,
    has_our_index,
    is_current,
    stamp_of,
    take_over,
)
from anchorscreen.progress import ERROR


@contextmanager
def stopping():
    """A message about the input needs none of Snakemake's tracebacks."""
    try:
        yield
    except InputError as error:
        sys.exit(ERROR + str(error))


STARTED = time.time()
with stopping():
    CONFIG = workflow_config(config, from_file=bool(workflow.overwrite_configfiles))
    OUT, DATASETS = Path(CONFIG.out), CONFIG.resolved()
    LAYOUTS = {name: Layout(OUT / name, settings) for name, settings in DATASETS.items()}
    check_out(OUT, LAYOUTS.values())

HERE = OUT / "{dataset}"
WORK = HERE / "work/{screen}"
SHARED = OUT / ".anchorscreen"
ENVIRONMENT = "../../envs/anchorscreen.yaml"
USES_CONDA = "CONDA" in {method.name for method in workflow.deployment_settings.deployment_method}
INDEXED = len(DATASETS) > 1 or has_our_index(OUT)
MAIN_RESULTS = ["summary.tsv", "curves.png", "report.html", "provenance.json"]
SHIFTS = ["shifts.tsv", "shifts.png", "shifts.pdf"]
SHIFTS_KEY = digest([code_digest(), CONFIG.seed])
for name in [*DATASETS, "shifts"]:  # now, as Snakemake lists a folder only once
    create_stamp(OUT / name)


wildcard_constraints:
    dataset="|".join(map(re.escape, DATASETS)),
    screen=DIGEST,
    fits=DIGEST,
    group=DIGEST,
    results=DIGEST,
    batch=r"\d+",
    chunk=r"\d+",


def layout(wildcards):
    return LAYOUTS[wildcards.dataset]


# Inputs. The user's files are `ancient`, since a digest of them is in the path of what they make.
# No rule's output may be: when that rule is rerun, Snakemake would look at nothing after it.


def users_files(paths):
    """Snakemake would read a brace as a wildcard, and has no escape. The digest covers those too."""
    return [ancient(path) for path in paths if "{" not in str(path)]


def screen_files(wildcards):
    return users_files(layout(wildcards).settings.screen_files())


def all_files(wildcards):
    return users_files(layout(wildcards).settings.files())


def group_files(wildcards):
    return users_files(layout(wildcards).group_files(wildcards.group))


def download(wildcards):
    return layout(wildcards).download()


def tallies(wildcards):
    if not layout(wildcards).is_loaded():
        checkpoints.load.get(dataset=wildcards.dataset, screen=wildcards.screen)
    with stopping():
        return layout(wildcards).tallies()


def stamp(folder, key, outputs):
    """An input that is newer than the outputs unless they were made from just what `key` says."""
    with stopping():
        return ancient(stamp_of(folder)) if is_current(folder, key, outputs) else stamp_of(folder)


def results_stamp(wildcards):
    return stamp(layout(wildcards).folder, layout(wildcards).results_key, MAIN_RESULTS)


def provenances(wildcards):
    if (OUT / "index.html").exists() and not has_our_index(OUT):
        sys.exit(f"{ERROR}{OUT / 'index.html'}: anchorscreen did not write it. Move it elsewhere.")
    return [own.folder / "provenance.json" for own in LAYOUTS.values()]


# Parameters. Taking `threads` marks one as derived, so that Snakemake reruns nothing for its sake.


def script(name):
    return lambda wildcards, threads: script_command(name, SHARED.absolute(), USES_CONDA)


def settings(wildcards, threads):
    return json.dumps(layout(wildcards).settings.given())


def folder(wildcards, threads):
    return str(layout(wildcards).folder)


def indexed(wildcards, threads):
    return int(INDEXED)


def need(resource, stage=None):
    """`mem_mb`, `runtime` or `threads` of a stage's jobs, or else of a small job."""

    def amount(wildcards, attempt):
        return getattr(request(stage and layout(wildcards), stage, attempt), resource)

    return amount
