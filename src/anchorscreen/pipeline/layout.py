"""Which files each job needs."""

import json
import math
from functools import cache
from pathlib import Path

from anchorscreen.io.sources import input_files
from anchorscreen.methods.registry import ENSEMBLE, METHODS
from anchorscreen.pipeline.fingerprints import digest, files_digest
from anchorscreen.pipeline.groups import MANIFEST, Group, find_groups, member
from anchorscreen.pipeline.plan import TABLE, Plan, Variant
from anchorscreen.settings.analysis import Resampling, Samples, Settings

_EXPORTED_AS_TEXT = 5e7  # values


class Layout:
    """One dataset's files. Most answers need its plan to have been written."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings, self.plan_file = folder, settings, folder / "work/plan.json"
        self.files_digest = files_digest(input_files(settings))

    @property
    def plan(self) -> Plan:
        return _read_plan(self.plan_file, self.plan_file.stat().st_mtime_ns)

    def files(self, *names: str) -> list[str]:
        return [str(self.folder / name) for name in names]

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
        of_methods = (f"work/notes/{variant.name}.json" for variant in self.plan.variants)
        return self.files("work/plan.json", *of_methods, "work/prediction_notes.json")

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

    def predictor_notes(self) -> list[str]:
        name = self.plan.predict_with
        return self.files(f"work/notes/{name}.json") if name else []

    def drawn_on(self, name: str | None) -> list[Variant]:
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
        variants = [variant for name in names for variant in self.drawn_on(name)]
        return find_groups(self.folder / "work/fits", protocol, variants)

    def group(self, name: str) -> Group:
        manifest = self.folder / "work/fits" / name / MANIFEST
        if manifest.exists():
            return json.loads(manifest.read_bytes())
        return {**self.groups(final=False), **self.groups(final=True)}[name]

    def tallies(self, name: str | None, final: bool = False) -> list[str]:
        keys = {digest(member(variant)) for variant in self.drawn_on(name)}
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


@cache
def _read_plan(path: Path, _changed: int) -> Plan:
    return Plan.model_validate_json(path.read_bytes())
