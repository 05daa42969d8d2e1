"""From the tallied fits to everything that a run reports."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from anchorscreen.core.edge_table import edge_files
from anchorscreen.core.held_out import HeldOutScores
from anchorscreen.core.leading import Leaders
from anchorscreen.core.measurement import measured_files
from anchorscreen.core.plan import Plan
from anchorscreen.core.predicting import prediction_files
from anchorscreen.core.provenance import provenance
from anchorscreen.core.reporting import report_files
from anchorscreen.core.results import Item, Results
from anchorscreen.core.study import Study
from anchorscreen.data.neighbours import neighbour_pairs
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.progress import say
from anchorscreen.report.verdict import verdict
from anchorscreen.validation import published
from anchorscreen.validation.scoring import Judge, restricted, score_methods
from anchorscreen.validation.tally import Tallies
from anchorscreen.validation.truth import find_truth

Files = dict[str, Any]  # by name: a table, a graph, AnnData, or an Item


def conclude(
    name: str, study: Study, plan: Plan, tallies: Tallies, download: Path | None = None,
    indexed: bool = False,
) -> Results:  # fmt: skip
    """`indexed` has the page link to the list of datasets, in the folder above its own."""
    edges = edge_files(study, plan, tallies)  # first, so that its Gram has the memory to itself
    screen, settings = study.screen, plan.settings
    neighbours = neighbour_pairs(screen.var, settings.coordinates, settings.neighbour_window)
    truths = {rule: find_truth(study.effects, rule, settings) for rule in plan.truth}
    judges = {rule: Judge(screen.causes, t.states, t.worked) for rule, t in truths.items()}
    measured, findings = measured_files(study.effects, truths, settings)
    findings += study.knowledge.notes
    for note in findings:
        say(f"{name}: {note}")
    scores = HeldOutScores(study, plan, tallies)
    files: Files = {
        **_dataset_files(study),
        **{f"scores/{method}.parquet": table for method, table in scores.tables().items()},
        **measured,
        **edges,
        **_validation_files(study, plan, scores, judges, neighbours),
    }
    summary = files["summary.tsv"]
    first = summary[(summary["truth"] == plan.truth[0]) & (summary["pairs"] == plan.pairs[0])]
    files |= prediction_files(study, plan, scores, judges[plan.truth[0]], first, neighbours)
    for note in scores.notes:
        say(f"{name}: {note}")
    about = {
        "name": name,
        "answer": verdict(first),
        "notes": [*plan.notes, *findings, *scores.notes],
    }
    record = provenance(plan, download) | about | {"knowledge": study.knowledge.versions}
    files |= report_files(study, plan, record, files, truths, indexed)
    return Results(record, {key: Item.of(value) for key, value in files.items()}, study.workers)


def _dataset_files(study: Study) -> Files:
    environments = study.screen.obs[["perturbation", "environment"]].reset_index(names="sample")
    return {
        "dataset.h5ad": study.dataset(),
        "labels.tsv": study.labels(),
        "environments.tsv": environments,
        "folds.tsv": study.folds_table(),
    }


def _validation_files(
    study: Study, plan: Plan, scores: HeldOutScores, judges: dict[str, Judge], neighbours: Any
) -> Files:
    screen, settings = study.screen, plan.settings
    is_target = screen.genes.isin(screen.targets)
    by_set = {
        (rule, pairs): Judge(
            screen.causes,
            restricted(judge.states, screen.causes, pairs, is_target, neighbours),
            judge.worked,
        )
        for rule, judge in judges.items()
        for pairs in plan.pairs
    }
    leaders = Leaders(screen, plan, by_set, neighbours)

    def scored() -> Iterator[tuple[str, Edges]]:
        for name, edges in scores:
            leaders.add(name, edges)
            yield name, edges

    folds = np.array([study.folds[name] for name in screen.names[screen.causes]])
    summary, curves, band = score_methods(scored(), by_set, folds, settings.seed, study.workers)
    summary = scores.with_profile_measures(summary, by_set)
    files = {"summary.tsv": summary, "curves.tsv": curves, "random_band.tsv": band}
    files |= leaders.files(study.workers)
    if settings.published:
        judge = Judge(screen.causes, find_truth(study.effects, published.RULE, settings).states)
        files["published.tsv"] = published.beside_published(screen, judge, scores)
    return {name: table.reset_index(drop=True) for name, table in files.items()}
