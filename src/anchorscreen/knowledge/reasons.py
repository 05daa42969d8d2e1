"""What stands behind a prediction: the training knockouts, and what the cause shares with them."""

import numpy as np
import pandas as pd

from anchorscreen.knowledge.kernel import squared_lengths
from anchorscreen.knowledge.model import SimilarityModel

_RELATIVES = 30  # of a cause, with the greatest weights, among which its reasons are sought
_NAMED_KNOCKOUTS, _NAMED_SOURCES = 3, 2
_LEAST_WEIGHT = 0.01  # a training knockout with less has next to no say


def source_weights(model: SimilarityModel) -> np.ndarray:
    """The share of the variance between profiles that the model puts down to each source."""
    kernel, count = model.kernel, max(len(model.causes), 1)
    signal = kernel.diagonal(model.sources).sum() / count
    parts = kernel.weights * [squared_lengths(vectors).sum() for vectors in model.sources]
    return parts / (parts.sum() or 1) * signal / (signal + 1)


def reasons(
    model: SimilarityModel,
    causes: pd.Index,
    rows: np.ndarray,
    responses: np.ndarray,
    signs: np.ndarray,
) -> pd.DataFrame:
    """For pairs of `causes[rows]` and `responses`, predicted to move the way of `signs`.

    `like` names the training knockouts that push the prediction that way the most, and `shared`
    what the cause has in common with the first of them.
    """
    weights = model.smoother.weights(model.vectors(causes))[0]
    relatives = np.argsort(-weights, axis=1, kind="stable")[:, :_RELATIVES][rows]
    say = weights[rows[:, None], relatives]
    pushes = say * model.deviations[relatives, responses[:, None]] * signs[:, None]
    pushes = np.where(say >= _LEAST_WEIGHT, np.nan_to_num(pushes), 0)
    order = np.argsort(-pushes, axis=1, kind="stable")[:, :_NAMED_KNOCKOUTS]
    named = np.take_along_axis(pushes, order, 1) > 0
    names = model.causes.to_numpy()[np.take_along_axis(relatives, order, 1)]
    like = [list(own[kept]) for own, kept in zip(names, named, strict=True)]
    pairs = pd.DataFrame(
        {"cause": causes[rows], "relative": [own[0] if own else "" for own in like]}
    )
    distinct = pairs[pairs["relative"] != ""].drop_duplicates()
    distinct["shared"] = shared_terms(model, *(pd.Index(distinct[k]) for k in pairs))
    shared = pairs.merge(distinct, how="left")["shared"].fillna("").to_numpy()
    return pd.DataFrame({"like": [", ".join(own) for own in like], "shared": shared}, dtype=object)


def shared_terms(model: SimilarityModel, causes: pd.Index, others: pd.Index) -> np.ndarray:
    """For each pair of genes, the sources that liken them the most, each with its leading term."""
    terms = [source.terms for source in model.knowledge.sources]
    terms += [None] * (len(model.source_names) - len(terms))
    amounts, texts = [], []
    parts = zip(
        model.source_names, terms, model.vectors(causes), model.vectors(others), strict=True
    )
    for name, titles, one, other in parts:
        products = one * other
        amounts.append(products.sum(axis=1))
        if titles is None or len(causes) == 0:
            texts.append(np.full(len(causes), name, dtype=object))
            continue
        leading = titles.to_numpy()[products.argmax(axis=1)]
        if name in model.knowledge.networks:  # whose terms are genes
            key = np.vectorize(model.knowledge.names.key, otypes=[object])
            direct = (key(leading) == key(causes)) | (key(leading) == key(others))
            leading = np.where(direct, "linked", "both linked to " + leading)
        texts.append(f"{name}: " + leading)
    shares = np.transpose(amounts) * model.kernel.weights
    order = np.argsort(-shares, axis=1, kind="stable")[:, :_NAMED_SOURCES]
    leads = zip(np.transpose(texts), shares, order, strict=True)
    return np.array(["; ".join(text[at][share[at] > 0]) for text, share, at in leads], dtype=object)
