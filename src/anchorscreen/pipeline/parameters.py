"""What each job depends on: its step's settings, with digests of the code and files behind it."""

from pathlib import Path
from typing import Any

from anchorscreen.methods.registry import ENSEMBLE
from anchorscreen.pipeline.fingerprints import code_digest, digest, files_digest
from anchorscreen.pipeline.groups import member
from anchorscreen.pipeline.layout import Layout
from anchorscreen.pipeline.plan import TABLE
from anchorscreen.settings.analysis import Resampling, Samples, Thresholds
from anchorscreen.settings.reading import Reading


def source_settings(layout: Layout) -> dict[str, Any]:
    values = layout.settings.part(Reading) | {"simulate": layout.settings.given().get("simulate")}
    return {"reading": values, "files": layout.files_digest}


def whole_settings(layout: Layout) -> dict[str, Any]:
    tables = files_digest(Path(m.scores) for m in layout.settings.outside.values() if m.scores)
    digests = [layout.files_digest, _coordinates(layout), tables]
    return {"settings": layout.settings.given(), "files": digests}


def fold_settings(layout: Layout) -> dict[str, Any]:
    return {"folds": layout.settings.folds, "seed": layout.settings.seed}


def download_settings(layout: Layout) -> dict[str, Any]:
    return {"url": layout.settings.url, "sha256": layout.settings.sha256}


def sample_settings(layout: Layout) -> dict[str, Any]:
    return {**layout.settings.part(Samples), "max_genes": None}


def truth_settings(layout: Layout, rule: str) -> dict[str, Any]:
    used = {"zscore": ["top_share"], "differential": ["fdr", "min_effect"]}.get(rule, [])
    values = layout.settings.part(Thresholds)
    return {"truth": rule, **{key: values[key] for key in used}}


def method_settings(layout: Layout, name: str) -> dict[str, Any]:
    variant = layout.plan.variant(name)
    values = {
        "method": variant.method,
        "options": variant.options,
        "samples": layout.settings.part(Samples),
        "keys": {v.method: digest(member(v)) for v in layout.drawn_on(name)},
    }
    if values["keys"] or variant.method == ENSEMBLE:
        values["resampling"] = layout.settings.part(Resampling)
    if variant.method == ENSEMBLE:
        values["options"] = truth_settings(layout, layout.plan.truth[0])
        values["code"] = code_digest("validation.ensemble")
    elif variant.method == TABLE:
        values["code"] = files_digest([Path(variant.options["scores"])])
    elif not values["keys"]:
        values["code"] = code_digest(f"methods.{variant.method}")
    return values


def _coordinates(layout: Layout) -> str:
    return files_digest([Path(layout.settings.coordinates or "")])


def judging_settings(layout: Layout) -> dict[str, Any]:
    return {
        "pairs": layout.plan.pairs,
        "seed": layout.settings.seed,
        "coordinates": layout.settings.coordinates,
        "window": layout.settings.neighbour_window,
        "files": _coordinates(layout),
    }


def prediction_settings(layout: Layout) -> dict[str, Any]:
    name = layout.plan.predict_with
    return {**judging_settings(layout), **(method_settings(layout, name) if name else {})}
