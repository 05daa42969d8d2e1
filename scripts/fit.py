from pathlib import Path

from anchorscreen.core.costs import check_memory
from anchorscreen.core.fitting import fit_subsamples
from anchorscreen.core.settings import Settings
from anchorscreen.core.study import StoredStudy
from anchorscreen.methods.shared.outside import FUNCTION
from anchorscreen.parallel import serial_blas, worker_count
from anchorscreen.pipeline.failures import OWN_METHOD
from anchorscreen.pipeline.job import announce, memory_limit, run
from anchorscreen.pipeline.layout import batches, read_plan
from anchorscreen.validation.tally import Tallies, read_tallies, write_tallies


def main(
    dataset: Path, design: Path, settings: Settings, group: int, batch: int, chunk: int,
    threads: int, out: Path,
) -> None:  # fmt: skip
    """Fit a group of methods on one batch of subsamples, and tally which pairs they select."""
    plan = read_plan(design, settings)
    check_memory(plan, memory_limit(settings))
    variants = plan.groups[group]
    tasks = batches(plan, variants)[batch]
    tallies: Tallies = {}
    if variants[0].method is FUNCTION:
        announce(OWN_METHOD + variants[0].name)
    else:  # an earlier run's group may have had some of these methods
        keys = {variant.key for variant in variants}
        for earlier in out.parents[1].glob(f"*/{out.name}"):
            tallies |= {k: tally for k, tally in read_tallies([earlier]).items() if k[0] in keys}
    if new := [variant for variant in variants if (variant.key, tasks[0][0]) not in tallies]:
        with serial_blas():
            study = StoredStudy(dataset, settings, worker_count(threads))
            tallies |= fit_subsamples(study, new, tasks, (chunk, settings.chunks))
    write_tallies(out, tallies)


run(main)
