"""The truth rules' thresholds."""

from pydantic import Field

from anchorscreen.settings.strict import Strict


class Thresholds(Strict):
    top_share: float = Field(default=0.01, gt=0, lt=1)
    """For `zscore`: the share of pairs that are true."""
    fdr: float = Field(default=0.05, gt=0, lt=1)
    """For `differential`: the false discovery rate."""
    min_effect: float = Field(default=0.1, ge=0)
    """For `differential`: the least change of the mean, in the controls' standard deviations."""
