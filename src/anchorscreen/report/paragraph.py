"""The methods paragraph, from what each method and truth rule says of itself."""

from typing import Any, NamedTuple

from anchorscreen.methods.shared.variant import Variant
from anchorscreen.validation.truth import RULES

# The validation itself follows these.
_PROTOCOL = (
    "Bühlmann (2018). Invariance in heterogeneous, large-scale and high-dimensional data. "
    "Proceedings of the International Congress of Mathematicians.",
    "Meinshausen, Hauser, Mooij, Peters, Versteeg and Bühlmann (2016). Methods for causal "
    "inference from gene perturbation experiments and validation. PNAS 113.",
)


class Paragraph(NamedTuple):
    scale: str  # completes "The values were"
    methods: dict[str, str]
    rules: dict[str, str]
    citations: list[str]


def methods_paragraph(variants: list[Variant], provenance: dict[str, Any]) -> Paragraph:
    config, sentences = provenance["config"], {}
    methods = {variant.method.name: variant.method for variant in variants}
    for method in methods.values():
        options = [v.options.model_dump() for v in variants if v.method is method]
        taken = {key: dict.fromkeys(_spelt(own[key]) for own in options) for key in options[0]}
        values = {key: ", ".join(own) for key, own in taken.items()}
        sentences[method.name] = method.sentence.format(**values)
    rules = [RULES[name] for name in config["truth"]]
    cited = [
        _PROTOCOL,
        *(m.citations for m in methods.values()),
        *(rule.citations for rule in rules),
    ]
    return Paragraph(
        _scale(provenance["notes"]),
        sentences,
        {rule.name: rule.sentence.format(**config) for rule in rules},
        sorted({citation for citations in cited for citation in citations}),
    )


def _scale(notes: list[str]) -> str:
    found = dict(note.partition(": ")[::2] for note in notes)
    done = found.get("normalisation", "none")
    if not done.startswith("none"):
        return done.replace("natural logarithm", "natural logarithms of those given")
    return f"{found.get('values', 'used')} as given, with no normalisation"


def _spelt(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
