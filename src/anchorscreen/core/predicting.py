"""From the fit on all the data to the predictions: a run's files, and what `predict` returns."""

import warnings
from typing import Any

import anndata
import numpy as np
import pandas as pd

from anchorscreen.core.fitting import fit_subsamples
from anchorscreen.core.held_out import HeldOutScores, fold_scores
from anchorscreen.core.plan import Plan
from anchorscreen.core.study import Study
from anchorscreen.data.design import ALL_DATA
from anchorscreen.errors import InputError, some
from anchorscreen.knowledge.model import COEXPRESSION, CONNECTEDNESS
from anchorscreen.knowledge.reasons import source_weights
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.fold import TrainingFold
from anchorscreen.methods.similarity import METHOD as SIMILARITY
from anchorscreen.prediction import next_targets, untried
from anchorscreen.prediction.forecast import Forecaster
from anchorscreen.prediction.held_out import held_out_record
from anchorscreen.prediction.network import MOST_EDGES, network
from anchorscreen.prediction.precision import TrackRecord
from anchorscreen.report.verdict import trust
from anchorscreen.validation.scoring import Judge
from anchorscreen.validation.tally import Tallies
from anchorscreen.validation.truth import TRUE, find_truth

_UNPROVEN = "does not beat chance on held-out perturbations"


def prediction_files(
    study: Study,
    plan: Plan,
    scores: HeldOutScores,
    judge: Judge,
    summary: pd.DataFrame,
    neighbours: Any,
) -> dict[str, Any]:
    """`summary` has the rows of the leading rule and set of pairs."""
    variant, table = plan.predictor, pd.DataFrame(columns=untried.COLUMNS)
    files: dict[str, Any] = {}
    if variant:
        held_out = (scores.edges(variant.name), scores.baselines, study.effects, judge)
        record, share = held_out_record(variant, *held_out, plan.settings.seed)
        forecaster = Forecaster(variant, fold_scores(study, plan, scores.tallies, ALL_DATA), share)
        table, files = _untried_files(study, plan, forecaster, record, scores.notes)
        scores.take_notes(forecaster.scores, variant)
    if study.effects.direction > 0:
        scores.notes.append("predictions: the targets rise, so these are for activations")

    name = variant.name if variant else ""
    proven = bool(summary.loc[summary["method"] == name, "beats_chance"].any())
    marks = {
        "method": name,
        "beats_chance": proven,
        "warning": "" if proven else f"{name} {_UNPROVEN}",
    }
    cause, response = (study.screen.genes.get_indexer(table[key]) for key in ("cause", "response"))
    near = Edges(cause, response, np.empty(0), np.empty(0)).among(neighbours)
    table = table.assign(neighbours=near, **marks)
    sentence = trust(summary, pd.DataFrame({"method": [name] if variant else []}))
    if variant:
        files["next_targets.tsv"] = files["next_targets.tsv"].assign(**marks)
        files["profiles.h5ad"].uns.update(beats_chance=proven, note=sentence)
    graph = network(table, _measured_pairs(study, judge), sentence)
    return {"predictions.tsv": table, "network.graphml": graph, **files}


def _untried_files(
    study: Study, plan: Plan, forecaster: Forecaster, record: TrackRecord, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    settings, fold, method = plan.settings, forecaster.fold, forecaster.variant.method
    asked, among, to_move = study.knowledge.named_genes(settings)
    causes = forecaster.genes.append([asked, among]).unique()
    if not (able := forecaster.able(causes)).all():
        notes.append(f"predictions: {method.name} cannot score {some(causes[~able])}: not measured")
    notes += _unknown_notes(study, causes[able])
    causes = causes[able & ~causes.isin(study.screen.targets)]
    wanted = forecaster.genes.isin(to_move) | to_move.empty
    explained = method.stacks or method is SIMILARITY
    found = untried.predict_untried(forecaster, record, causes, wanted, explained)
    candidates = found.expected[causes.isin(among if len(among) else forecaster.genes)]
    batch = next_targets.next_targets(
        fold.similarity, candidates, found.wanted_pairs, settings.next_targets, len(to_move) > 0
    )
    shown = asked[forecaster.able(asked)] if len(asked) else pd.Index(batch["gene"], dtype=object)
    files = {"next_targets.tsv": batch, "profiles.h5ad": forecaster.profiles(shown)}
    return found.pairs, files | {"knowledge.tsv": _sources_table(study, fold)}


def _unknown_notes(study: Study, causes: pd.Index) -> list[str]:
    unknown = study.knowledge.unknown(causes)
    return [
        f"predictions: nothing is known of {some(unknown)}, which get a generic profile"
    ] * bool(unknown)


def _sources_table(study: Study, fold: TrainingFold) -> pd.DataFrame:
    screen, model = study.screen, fold.similarity
    measured = int(screen.genes.isin(screen.targets).sum())
    coverage = study.knowledge.coverage
    rows = list(coverage.itertuples(index=False))
    if CONNECTEDNESS in model.source_names[len(rows) :]:
        rows.append((CONNECTEDNESS, "derived", "", len(screen.targets), len(screen.genes)))
    rows.append((COEXPRESSION, "this screen", "", measured, len(fold.screen.genes)))
    table = pd.DataFrame(rows, columns=coverage.columns)
    return table.assign(weight=source_weights(model).astype(float).round(4))


def _measured_pairs(study: Study, judge: Judge) -> pd.DataFrame:
    """The leading rule's true pairs, from the greatest z down."""
    effects, (rows, responses) = study.effects, np.nonzero(judge.states == TRUE)
    change = effects.change[effects.of_causes[rows], responses].astype(float)
    kept = np.argsort(-np.abs(change) / effects.spread[responses], kind="stable")[:MOST_EDGES]
    return pd.DataFrame(
        {
            "cause": study.screen.names[judge.causes[rows[kept]]],
            "response": study.screen.genes[responses[kept]],
            "direction": np.where(change[kept] > 0, "up", "down"),
            "change": change[kept],
        }
    )


def predict_profiles(study: Study, plan: Plan, causes: list[str]) -> anndata.AnnData:
    """By the plan's one method. Slopes are first tried on the folds, to see how much comes true."""
    variant, *others = plan.variants
    if others:
        raise InputError(f"`predict` takes one value for each option of {variant.method.name}.")
    numbers, names = pd.factorize(study.knowledge.spelling(causes, "causes"))
    if not variant.method.scores_unmeasured and len(
        lacking := names.difference(study.fold(ALL_DATA).training.genes)
    ):
        raise InputError(
            f"{variant.name} scores only the genes that it fits, and not {some(lacking)}."
        )
    tested, share = variant.method.gives_slopes, 0.0
    tallies: Tallies = {}
    for group in plan.groups:
        tasks = [task for task in plan.tasks(group) if tested or task[0] == ALL_DATA]
        tallies |= fit_subsamples(study, group, tasks)
    if tested:
        scores = HeldOutScores(study, plan, tallies)
        judge = Judge(
            study.screen.causes, find_truth(study.effects, plan.truth[0], plan.settings).states
        )
        held_out = (scores.edges(variant.name), scores.baselines, study.effects, judge)
        share = held_out_record(variant, *held_out, plan.settings.seed)[1]
    forecaster = Forecaster(variant, fold_scores(study, plan, tallies, ALL_DATA), share)
    profiles = forecaster.profiles(names)
    if len(names) < len(causes):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of repeated names
            profiles = profiles[numbers].copy()
    profiles.obs_names = causes  # as they were asked for
    for note in (unknown := _unknown_notes(study, names)):
        warnings.warn(note, stacklevel=3)
    profiles.uns["notes"] = [*study.knowledge.notes, *unknown, *forecaster.fold.notes]
    return profiles
