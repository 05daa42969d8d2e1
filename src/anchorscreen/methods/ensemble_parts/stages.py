"""How much of the ensemble's ranker was learnt."""

from enum import IntEnum


class Stage(IntEnum):
    BLEND = 0  # nothing
    BROAD = 1  # the model of all pairs
    CANDIDATES = 2  # and that of the pairs with a sign of a direct link
