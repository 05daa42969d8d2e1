"""One set of training samples, and the work on them that methods share."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from anchorscreen.data.screen import Screen
from anchorscreen.methods.lasso import LassoOptions
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.environments import environment_codes
from anchorscreen.parallel import thread_map
from anchorscreen.solvers.corrections import Objective
from anchorscreen.solvers.gram import Batch, Gram
from anchorscreen.solvers.graphs.ida import largest_effects
from anchorscreen.solvers.graphs.pc import Graph
from anchorscreen.solvers.moments import Moments
from anchorscreen.solvers.path import Problem, trace_paths

Result = TypeVar("Result")
BATCH_RESPONSES = 512
_BATCH_ENTRIES = 2**18  # of left-out rows, so that a batch's corrections stay in the cache


class Training:
    """Methods fit `responses`, or else every gene.

    With `selected_only`, a method may skip the pairs that would not count as selected. It may also
    skip those whose cause is not marked in `is_wanted`.
    """

    def __init__(
        self,
        screen: Screen,
        workers: int = 1,
        responses: np.ndarray | None = None,
        selected_only: bool = False,
        is_wanted: np.ndarray | None = None,
    ) -> None:
        self.screen, self.workers, self.selected_only = screen, workers, selected_only
        responses = np.arange(len(screen.genes)) if responses is None else responses
        self.is_wanted = np.ones(len(screen.genes), bool) if is_wanted is None else is_wanted
        self._hits = screen.hits.tocsc()
        # Responses without a knockout of their own come first, as they share one correction.
        has_knockout = np.diff(self._hits.indptr)[responses] > 0
        self.responses = responses[np.argsort(has_knockout, kind="stable")]
        self.left_out, self.starts = self.knockouts(self.responses)
        self._shared: dict[Hashable, Any] = {}

    def knockouts(self, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that perturb each response, one after another, and where each one's start."""
        own = self._hits[:, responses]
        return own.indices.astype(np.int64), own.indptr.astype(np.int64)

    @cached_property
    def moments(self) -> Moments:
        rows, size = np.arange(len(self.screen.obs)), len(self.screen.genes)
        return Moments(self.screen.take, rows, size, self.workers)

    def shared(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Compute something once for all the methods that ask for it."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def by_environment(self, column: str) -> tuple["Training", np.ndarray]:
        """These samples with each environment's together, and where each environment starts."""

        def sort() -> tuple[Training | None, np.ndarray]:
            codes = environment_codes(self.screen, column)
            bounds = np.concatenate([[0], np.cumsum(np.bincount(codes))])
            if (np.diff(codes) >= 0).all():
                return None, bounds  # holding `self` would keep its Gram until garbage is collected
            screen = self.screen.subset(np.argsort(codes, kind="stable"))
            return Training(screen, self.workers, self.responses, False, self.is_wanted), bounds

        reordered, bounds = self.shared(("environments", column), sort)
        return reordered or self, bounds

    def sweep(self, objective: Objective, solve: Callable[[Batch], Result]) -> list[Result]:
        """Solve for the responses in batches, each response without its own knockouts."""
        weight = np.arange(len(self.responses)) // BATCH_RESPONSES
        weight += self.starts[:-1] * objective.moments.size // _BATCH_ENTRIES
        cuts = [0, *(np.flatnonzero(np.diff(weight)) + 1), len(self.responses)]

        def run(k: int) -> Result:
            starts = self.starts[cuts[k] : cuts[k + 1] + 1]
            left_out = self.left_out[starts[0] : starts[-1]]
            responses = self.responses[cuts[k] : cuts[k + 1]]
            return solve(objective.batch(responses, left_out, starts - starts[0]))

        return thread_map(run, range(len(cuts) - 1), self.workers)

    def total_effects(self, graph: Graph, gram: Gram, most: int) -> Edges:
        """Each response's largest by local IDA, from a Gram of the standardised genes."""
        cause, response, slope = largest_effects(graph, gram, self.responses, most, self.workers)
        coefficient = self.moments.unscaled(slope, cause, response)
        return Edges(cause, response, np.abs(slope), coefficient, slope)

    def lasso(self, objective: Objective, options: LassoOptions, **terms: Any) -> Edges:
        """Every response's lasso on an objective. `terms` are further fields of the Problem."""
        n_genes, moments, gram = len(self.screen.genes), objective.moments, objective.gram
        most = len(moments.rows) if options.alpha else options.max_predictors
        problem = Problem(n_genes, most, options.alpha or 0.0, **terms)

        def solve(batch: Batch) -> Edges:
            paths = trace_paths(gram, batch, moments.squares, problem)
            if not paths.converged.all():
                stuck = self.screen.genes[batch.responses[~paths.converged]]
                raise ArithmeticError(f"the lasso path did not converge for {list(stuck[:5])}")
            row, slot = np.nonzero((paths.variables >= 0) & (paths.variables < n_genes))
            cause, response = paths.variables[row, slot], batch.responses[row]
            coefficient = moments.unscaled(paths.coefficients[row, slot], cause, response)
            standardised = paths.standardised[row, slot]
            return Edges(cause, response, np.abs(standardised), coefficient, standardised)

        return Edges.joined(self.sweep(objective, solve))
