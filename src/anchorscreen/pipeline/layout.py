"""What the rules ask: which files a job needs, what it depends on, and what it may use."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from anchorscreen.data.sources import input_files
from anchorscreen.methods.registry import ENSEMBLE, METHODS
from anchorscreen.pipeline.fingerprints import code_digest, digest, files_digest
from anchorscreen.pipeline.groups import MANIFEST, Group, find_groups, member
from anchorscreen.pipeline.plan import TABLE, Plan, Variant
from anchorscreen.settings.analysis import Resampling, Samples, Settings, Thresholds
from anchorscreen.settings.reading import Reading

_EXPORTED_AS_TEXT = 5e7  # values
# Memory for reading a file, by its own size. Other formats take about ten times.
_GROWTH = {".h5ad": 0, ".h5": 0, ".gz": 30, ".xlsx": 30, ".parquet": 4}


class Layout:
    """One dataset's files. Most answers need its plan to have been written."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings, self._plan_file = folder, settings, folder / "work/plan.json"
        self._files_digest = files_digest(input_files(settings))

    @property
    def plan(self) -> Plan:
        return _read_plan(self._plan_file, self._plan_file.stat().st_mtime_ns)

    def files(self, *names: str) -> list[str]:
        return [str(self.folder / name) for name in names]

    # What jobs need

    def results(self) -> list[str]:
        """All of them, so that one that was deleted is made again."""
        names = ["dataset.h5ad", "environments.tsv", "folds.tsv", "curves.png", "curves.pdf"]
        names += ["report.html", "network.graphml", "provenance.json"]
        names += [f"truth/{rule}.parquet" for rule in self.plan.truth]
        return [*self.files(*names), *self.answer(), *self.scores(), *self.report_tables()]

    def answer(self) -> list[str]:
        return self.files("work/answer.json")

    def report_tables(self) -> list[str]:
        names = ["summary", "curves", "random_band", "top_pairs", "predictions"]
        names += ["published"] * self.settings.published
        names += ["causalbench"] * ("differential" in self.plan.truth)
        return self.files(*(f"{name}.tsv" for name in names))

    def notes(self) -> list[str]:
        return self.files(
            "work/plan.json", *(f"work/notes/{v.name}.json" for v in self.plan.variants)
        )

    def title(self) -> str:
        return self.folder.name + (" (simulated)" if self.plan.simulated else "")

    def exported_folds(self) -> list[str]:
        shape = self.plan.shape
        endings = (
            ["h5ad", "tsv.gz"] if shape.samples * shape.genes <= _EXPORTED_AS_TEXT else ["h5ad"]
        )
        numbers = range(1, self.settings.folds + 1)
        return self.files(*(f"training/fold_{k}.{ending}" for k in numbers for ending in endings))

    def download(self) -> list[str]:
        if self.settings.data or not self.settings.url:
            return []
        return self.files(f"download/{self.settings.download_name()}")

    def pools(self) -> list[str]:
        return self.files("work/pseudobulk.h5ad") if self.plan.shape.pooled else []

    def samples(self) -> str:
        return (self.pools() or self.files("dataset.h5ad"))[0]

    def scores(self) -> list[str]:
        return self.files(*(f"scores/{variant.name}.parquet" for variant in self.plan.variants))

    def truths(self) -> list[str]:
        return self.files(*(f"work/truth/{rule}.npz" for rule in self.plan.truth))

    def first_truth(self) -> str:
        return self.truths()[0]

    def learnt_truth(self, name: str) -> list[str]:
        return [self.first_truth()] if name == ENSEMBLE else []

    def predictor_scores(self) -> list[str]:
        name = self.plan.predict_with
        return self.files(f"scores/{name}.parquet") if name else []

    def _drawn_on(self, name: str | None) -> list[Variant]:
        """The variants whose subsample fits this one is made of."""
        variant = self.plan.variant(name) if name else None
        if variant is None or variant.method == TABLE:
            return []
        if variant.method == ENSEMBLE:
            return self.plan.sources
        return [] if variant.method in METHODS and METHODS[variant.method].baseline else [variant]

    def groups(self, final: bool) -> dict[str, Group]:
        plan, settings = self.plan, self.settings
        names = [plan.predict_with] if final else [variant.name for variant in plan.variants]
        protocol = {
            **settings.part(Samples, Resampling),
            "folds": settings.folds,
            "final": final,
            "jobs": min(2 * math.ceil(plan.jobs / settings.folds / 2), plan.jobs)
            if final
            else plan.jobs,
            "chunks": settings.chunks,
        }
        variants = [variant for name in names for variant in self._drawn_on(name)]
        return find_groups(self.folder / "work/fits", protocol, variants)

    def group(self, name: str) -> Group:
        manifest = self.folder / "work/fits" / name / MANIFEST
        if manifest.exists():
            return json.loads(manifest.read_bytes())
        return {**self.groups(final=False), **self.groups(final=True)}[name]

    def tallies(self, name: str | None, final: bool = False) -> list[str]:
        keys = {digest(member(variant)) for variant in self._drawn_on(name)}
        return [
            self.files(f"work/fits/{title}/batch{batch}_chunk{chunk}.npz")[0]
            for title, group in self.groups(final).items()
            if keys & group["members"].keys()
            for batch in range(group["protocol"]["jobs"])
            for chunk in range(group["protocol"]["chunks"])
        ]

    def final_tallies(self) -> list[str]:
        return (
            self.tallies(self.plan.predict_with, final=True) if self.plan.shape.unperturbed else []
        )

    # What jobs depend on. Each is a step's settings, with digests of the code and files behind it.

    def source_settings(self) -> dict[str, Any]:
        given = self.settings.given()
        values = {key: given[key] for key in (*Reading.model_fields, "simulate") if key in given}
        defaults = Reading().model_dump()
        values = {key: value for key, value in values.items() if value != defaults.get(key)}
        return {"reading": values, "files": self._files_digest}

    def whole_settings(self) -> dict[str, Any]:
        tables = files_digest(Path(m.scores) for m in self.settings.outside.values() if m.scores)
        digests = [self._files_digest, self._coordinates(), tables]
        return {"settings": self.settings.given(), "files": digests}

    def fold_settings(self) -> dict[str, Any]:
        return {"folds": self.settings.folds, "seed": self.settings.seed}

    def download_settings(self) -> dict[str, Any]:
        return {"url": self.settings.url, "sha256": self.settings.sha256}

    def sample_settings(self) -> dict[str, Any]:
        return {**self.settings.part(Samples), "max_genes": None}

    def truth_settings(self, rule: str) -> dict[str, Any]:
        used = {"zscore": ["top_share"], "differential": ["fdr", "min_effect"]}.get(rule, [])
        values = self.settings.part(Thresholds)
        return {"truth": rule, **{key: values[key] for key in used}}

    def method_settings(self, name: str) -> dict[str, Any]:
        variant = self.plan.variant(name)
        values = {
            "method": variant.method,
            "options": variant.options,
            "samples": self.settings.part(Samples),
            "keys": {v.method: digest(member(v)) for v in self._drawn_on(name)},
        }
        if values["keys"]:
            values["resampling"] = self.settings.part(Resampling)
        if variant.method == ENSEMBLE:
            values["options"] = self.truth_settings(self.plan.truth[0])
            values["code"] = code_digest("validation.ensemble")
        elif variant.method == TABLE:
            values["code"] = files_digest([Path(variant.options["scores"])])
        elif not values["keys"]:
            values["code"] = code_digest(f"methods.{variant.method}")
        return values

    def _coordinates(self) -> str:
        return files_digest([Path(self.settings.coordinates or "")])

    def judging_settings(self) -> dict[str, Any]:
        return {
            "pairs": self.plan.pairs,
            "seed": self.settings.seed,
            "coordinates": self.settings.coordinates,
            "window": self.settings.neighbour_window,
            "files": self._coordinates(),
        }

    def prediction_settings(self) -> dict[str, Any]:
        name = self.plan.predict_with
        return {**self.judging_settings(), **(self.method_settings(name) if name else {})}

    # What jobs may use

    def needs(self, step: str, attempt: int, wildcards: Any = None) -> Mapping[str, int]:
        """Memory and minutes, with room to spare, and twice as much on each retry."""
        jobs = 1
        if step == "scores" and wildcards.method == ENSEMBLE:
            step = ENSEMBLE
        if step == "fit":
            protocol = self.group(wildcards.group)["protocol"]
            step, jobs = "final_fit" if protocol["final"] else "fit", protocol["jobs"]
        if step == "plan" or not self._plan_file.exists():  # the shape is not known yet
            paths = [*input_files(self.settings), *filter(Path.exists, map(Path, self.download()))]
            sizes = [
                path.stat().st_size * _GROWTH.get(path.suffix, 10)
                for path in paths
                if ".zarr" not in str(path)
            ]
            memory, seconds = 1200 + sum(sizes) // 2**20, 60.0
        else:
            cost = self.plan.costs[step]
            memory, seconds = cost.memory_mb, cost.seconds / jobs
        if step == "load":
            memory = max(memory, self.needs("plan", 1)["mem_mb"])
        return _grown(memory, seconds, attempt, (self.settings.memory_gb or math.inf) * 1024)


def small_needs(attempt: int) -> Mapping[str, int]:
    return _grown(900, 60, attempt, math.inf)


def _grown(memory_mb: int, seconds: float, attempt: int, ceiling_mb: float) -> Mapping[str, int]:
    growth, minutes = 2 ** (attempt - 1), 10 + math.ceil(4 * seconds / 60)
    return {"mem_mb": int(min(memory_mb * growth, ceiling_mb)), "runtime": minutes * growth}


@cache
def _read_plan(path: Path, _changed: int) -> Plan:
    return Plan.model_validate_json(path.read_bytes())
