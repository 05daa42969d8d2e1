import json
import re
import sys
import time
from pathlib import Path

from anchorscreen.errors import InputError
from anchorscreen.pipeline import parameters
from anchorscreen.pipeline.fingerprints import code_digest
from anchorscreen.pipeline.failures import show_errors
from anchorscreen.pipeline.launching import script_command
from anchorscreen.pipeline.layout import Layout
from anchorscreen.pipeline.needs import small_needs, step_needs
from anchorscreen.progress import ERROR
from anchorscreen.settings.config import workflow_config

STARTED = time.time()
try:
    CONFIG = workflow_config(config, from_file=bool(workflow.overwrite_configfiles))
    DATASETS = CONFIG.resolved()
except InputError as error:
    sys.exit(ERROR + str(error))

OUT = Path(CONFIG.out)
HERE = OUT / "{dataset}"
SHARED = OUT / ".anchorscreen"
ENVIRONMENT = "../../envs/anchorscreen.yaml"
USES_CONDA = "CONDA" in {method.name for method in workflow.deployment_settings.deployment_method}
LAYOUTS = {name: Layout(OUT / name, settings) for name, settings in DATASETS.items()}


wildcard_constraints:
    dataset="|".join(map(re.escape, DATASETS)),
    method=r"[\w.+-]+",
    group=r"[0-9a-f]+",
    batch=r"\d+",
    chunk=r"\d+",
    fold=r"\d+",


def planned(name):
    """The dataset's Layout, once its plan is made."""
    if not workflow.remote_exec:  # a job on a node is sent only after that
        checkpoints.plan.get(dataset=name)
    return LAYOUTS[name]


def ask(question):
    """A parameter that the dataset's Layout answers."""
    return lambda wildcards: question(LAYOUTS[wildcards.dataset], wildcards)


def as_json(question, *keys):
    """Settings that depend on the dataset, and on the wildcards `keys`."""
    return ask(lambda layout, w: json.dumps(question(layout, *map(w.get, keys)), sort_keys=True))


def files(question, *keys):
    """Inputs that depend on the plan, and on the wildcards `keys`."""
    return lambda wildcards: question(planned(wildcards.dataset), *map(wildcards.get, keys))


def of_every_dataset(question):
    return [lambda _, name=name: question(planned(name)) for name in DATASETS]


def downloaded(wildcards):
    return LAYOUTS[wildcards.dataset].download()


def script(name):
    # Taking `threads` marks the value as derived, so that a moved install reruns nothing.
    return lambda wildcards, threads: script_command(name, SHARED.absolute(), USES_CONDA)


def code(step):
    return code_digest(f"pipeline.steps.{step}")


def where_jobs_run(wildcards, threads):
    return "local" if workflow.local_exec and not workflow.remote_exec else "cluster"


def need(resource, step=None):
    """`mem_mb` or `runtime` of a step, or of a small one."""

    def amount(wildcards, attempt):
        if step is None:
            return small_needs(attempt)[resource]
        return step_needs(LAYOUTS[wildcards.dataset], step, attempt, wildcards)[resource]

    return amount


def kernels():
    return [ancient(SHARED / f"compiled_{kind}.txt") for kind in ("path", "others")]
