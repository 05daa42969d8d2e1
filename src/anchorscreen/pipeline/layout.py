"""One dataset's jobs and their files.

A working file's path holds digests of all that it was made from. So whatever is there is current,
whether or not Snakemake has a record of it.
"""

import math
from functools import cached_property
from pathlib import Path

from anchorscreen.core.costs import usual_fit_seconds
from anchorscreen.core.plan import Plan, Task, make_plan
from anchorscreen.core.settings import SCREEN_SETTINGS, Settings
from anchorscreen.data.design import Design
from anchorscreen.errors import naming
from anchorscreen.files import digest
from anchorscreen.io.footprint import likely_bytes
from anchorscreen.methods import METHODS
from anchorscreen.methods.shared.outside import FUNCTION
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.pipeline.fingerprints import code_digest, files_digest

DESIGN = "design.json"
_SMALL_BYTES = 2**17  # about 15,000 values: a hundred genes in 150 samples
_TEXT_GROWTH = 10  # of plain text when it is read; a compressed file grows by more
_USUAL_FITS = 500  # five folds of 100 subsamples
_JOB_SECONDS = 120  # long beside a scheduler's delay of 7 s, and short enough to lose


class Layout:
    """What follows `plan` needs the screen to have been loaded."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings

    @cached_property
    def _data_key(self) -> str:
        values = self.settings.model_dump(mode="json", include=SCREEN_SETTINGS)
        return digest([values, files_digest(self.settings.screen_files())])

    @cached_property
    def screen_key(self) -> str:
        return digest([self._data_key, code_digest()])

    @cached_property
    def results_key(self) -> str:
        others = set(self.settings.files()) - set(self.settings.screen_files())
        return digest([self.screen_key, self.settings.model_dump(), files_digest(sorted(others))])

    @property
    def basis(self) -> str:
        """What results and exported folds must share to stay side by side."""
        return digest([self._data_key, self.settings.folds, self.settings.seed])

    @property
    def work(self) -> Path:
        return self.folder / "work" / self.screen_key

    @property
    def staging(self) -> Path:
        return self.work / f"{'validated' if self.is_small else 'concluded'}_{self.results_key}"

    @cached_property
    def is_small(self) -> bool:
        """Whether starting several jobs would take longer than one job that does it all."""
        settings, files = self.settings, [p for p in self.settings.screen_files() if p.is_file()]
        size = max(sum(path.stat().st_size for path in files), likely_bytes(files) / _TEXT_GROWTH)
        methods = [METHODS.get(name) for name in settings.methods or settings.outside]
        is_usual = all(method and method.default for method in methods)
        is_usual &= settings.folds * settings.subsamples <= _USUAL_FITS
        is_split = settings.jobs or settings.chunks > 1
        return bool(settings.data) and size <= _SMALL_BYTES and is_usual and not is_split

    def download(self) -> list[Path]:
        """The file that says where the download is, if there is one."""
        if self.settings.data or not self.settings.url:
            return []
        pointer = self.work / "download.txt"
        if pointer.exists() and not Path(downloaded_file(self.folder, pointer) or "").is_file():
            pointer.unlink()  # the download was deleted, and has to be made again
        return [pointer]

    def is_loaded(self) -> bool:
        return "plan" in vars(self) or (self.work / DESIGN).exists()

    @cached_property
    def plan(self) -> Plan:
        return read_plan(self.work / DESIGN, self.settings)

    def tallies(self) -> list[Path]:
        plan, chunks = self.plan, self.settings.chunks
        return [
            self.work / f"fits/{self._fits_key}/{key}/batch{batch}_chunk{chunk}.npz"
            for key, group in zip(self._group_keys, plan.groups, strict=True)
            for batch in range(len(batches(plan, group)))
            for chunk in range(chunks)
        ]

    @property
    def _fits_key(self) -> str:
        """All that the same batch of any two groups has in common."""
        values = self.settings.model_dump(include={"folds", "seed", "max_genes", "chunks"})
        return digest([values, _batch_count(self.plan)])

    @cached_property
    def _group_keys(self) -> list[str]:
        return [
            digest([sorted(variant.key for variant in group), files_digest(_own_files(group))])
            for group in self.plan.groups
        ]

    def group_number(self, key: str) -> int:
        return self._group_keys.index(key)

    def group_files(self, key: str) -> list[Path]:
        return _own_files(self.plan.groups[self.group_number(key)])


def _own_files(group: list[Variant]) -> list[Path]:
    return group[0].options.files() if group[0].method is FUNCTION else []


def read_plan(design: Path, settings: Settings) -> Plan:
    with naming(settings.data):
        return make_plan(Design.model_validate_json(design.read_bytes()), settings)


def _batch_count(plan: Plan) -> int:
    """Even, for two cores. The run's own methods have no say, or adding one would refit all."""
    return plan.settings.jobs or 2 * math.ceil(usual_fit_seconds(plan) / _JOB_SECONDS / 2)


def batches(plan: Plan, group: list[Variant]) -> list[list[Task]]:
    tasks = plan.tasks(group)
    count = min(_batch_count(plan), len(tasks))
    return [tasks[len(tasks) * k // count : len(tasks) * (k + 1) // count] for k in range(count)]


def downloaded_file(folder: Path, pointer: Path | None) -> Path | None:
    """`pointer` is the output of the rule `download`, which must not be the file itself: Snakemake
    deletes a rule's outputs before it runs the rule again."""
    return pointer and folder / "download" / pointer.read_text(encoding="utf-8")
