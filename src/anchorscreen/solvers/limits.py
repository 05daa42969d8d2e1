"""Limits of the solvers, which can be known without loading a kernel."""

from anchorscreen.errors import InputError

MIN_SAMPLES = 3  # in an environment, for its variance to mean anything
MOST_CANDIDATES = 20
MOST_NUMBERED_ENVIRONMENTS = 20  # a column of numbers with more values is an ordering
ORDERED_BLOCKS = 4  # the environments that an ordering is cut into
HELD_ENTRIES = 2**26  # up to this many values stay in memory; more are read again when needed


def holds_factor(n_samples: float, n_variables: int) -> bool:
    """Whether exact Gram entries come from the rows themselves, or from a float64 matrix."""
    return n_samples * n_variables <= HELD_ENTRIES and n_samples <= 2 * n_variables


def check_candidate_count(count: int, most: int = MOST_CANDIDATES) -> None:
    if count > most:
        raise InputError(
            f"ICP tests every subset of its candidates and takes at most {most}, "
            f"not {count}. Use selection 'boosting' or 'lasso' with fewer max_predictors."
        )
