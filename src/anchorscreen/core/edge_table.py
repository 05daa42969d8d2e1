"""What regulates each gene: the fits on all the data, with their error rates."""

import numpy as np
import pandas as pd

from anchorscreen.core.plan import Plan
from anchorscreen.core.study import Study
from anchorscreen.data.design import ALL_DATA
from anchorscreen.effects.significance import adjusted
from anchorscreen.methods.shared.edges import Tests
from anchorscreen.methods.shared.training import Training
from anchorscreen.validation.stability import tuned_options
from anchorscreen.validation.tally import EVERY_CAUSE, Tallies, Tally

_LEAST_FREQUENCY = 0.25  # rarer pairs are most of all that were ever selected, and say little
_LISTED_PVALUE = 0.05  # a pair with a smaller one is listed whatever its frequency
_NUMBERS = ["frequency", "coefficient", "pvalue", "qvalue", "low", "high", "false_bound"]


def edge_files(study: Study, plan: Plan, tallies: Tallies) -> dict[str, pd.DataFrame]:
    fold, genes = study.fold(ALL_DATA), study.fitted.genes
    training, tables = Training(fold.training, study.workers), {}
    for variant in (variant for variant in plan.variants if variant.method.select):
        table = _selections(
            tallies[variant.key, EVERY_CAUSE], variant.subsamples, fold.n_genes, len(fold.genes)
        )
        if infer := variant.method.infer:
            table = _with_tests(table, infer(training, variant.options), fold.genes, fold.n_genes)
        table = table.reindex(columns=[*_NUMBERS, "rejected"]).astype({"rejected": "boolean"})
        rare = table["frequency"] < _LEAST_FREQUENCY
        tables[variant.name] = table[~rare | (table["pvalue"] <= _LISTED_PVALUE)]
    if not tables:
        return {}
    table = pd.concat(
        {
            name: own.sort_values(["frequency", "pvalue"], ascending=[False, True], kind="stable")
            for name, own in tables.items()
        },
        names=["method", "key"],
    ).reset_index()
    cause, response = np.divmod(table.pop("key").to_numpy(), fold.n_genes)
    table.insert(1, "cause", genes[cause])
    table.insert(2, "response", genes[response])
    return {"edges.tsv": table} | _tuning(study, plan)


def _selections(tally: Tally, subsamples: int, n_genes: int, fitted_genes: int) -> pd.DataFrame:
    """`false_bound` is Theorem 1 of Meinshausen and Bühlmann 2010, for one response.

    It bounds the expected number of false causes that are selected at least this often.
    """
    table = pd.DataFrame({"coefficient": tally.coefficient / tally.counts}, index=tally.keys)
    if subsamples:
        frequency, response = tally.counts / subsamples, tally.pairs(n_genes)[1]
        selected = np.bincount(response, frequency)[response]  # in an average subsample
        margin = np.where(frequency > 0.5, 2 * frequency - 1, np.nan)
        table["frequency"] = frequency
        table["false_bound"] = selected**2 / (margin * (fitted_genes - 1))
    return table


def _with_tests(table: pd.DataFrame, tests: Tests, genes: np.ndarray, n_genes: int) -> pd.DataFrame:
    """A pair that the fit on all the data did not test has p = 1, and no interval."""
    columns = {name: getattr(tests, name) for name in ("coefficient", "pvalue", "low", "high")}
    tested = pd.DataFrame(columns, index=genes[tests.cause] * n_genes + genes[tests.response])
    # Candidates were picked on the same data, so every ordered pair counts as a hypothesis.
    untested_too = len(genes) * (len(genes) - 1) / max(len(tested), 1)
    tested["qvalue"] = np.minimum(adjusted(tests.pvalue) * untested_too, 1)
    halved = "frequency" in table
    table = tested.join(table.drop(columns="coefficient"), how="outer")
    table = table.fillna({"pvalue": 1.0, "qvalue": 1.0} | ({"frequency": 0.0} if halved else {}))
    table["rejected"] = np.isin(table.index % n_genes, genes[tests.rejected])
    return table if halved else table[table["pvalue"] <= _LISTED_PVALUE]


def _tuning(study: Study, plan: Plan) -> dict[str, pd.DataFrame]:
    """The value that each `auto` option took in each fold."""
    rows = [
        (variant.name, number, option, value)
        for variant in plan.variants
        if variant.method.tune
        for number in range(plan.settings.folds + 1)
        for option, value in tuned_options(study.fold(number), variant, study.workers)
        if value != getattr(variant.options, option)
    ]
    columns = ["method", "fold", "option", "value"]
    return {"tuning.tsv": pd.DataFrame(rows, columns=columns)} if rows else {}
