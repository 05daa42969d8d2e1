"""The methods paragraph, from what each method and truth rule says of itself."""

from typing import Any, NamedTuple

from anchorscreen.methods.shared.variant import Variant
from anchorscreen.validation.truth import RULES


class Paragraph(NamedTuple):
    methods: list[str]
    rules: dict[str, str]
    citations: list[str]


def methods_paragraph(variants: list[Variant], provenance: dict[str, Any]) -> Paragraph:
    config, sentences = provenance["config"], []
    methods = {variant.method.name: variant.method for variant in variants}
    for method in methods.values():
        options = [v.options.model_dump() for v in variants if v.method is method]
        taken = {key: dict.fromkeys(_spelt(own[key]) for own in options) for key in options[0]}
        sentences.append(method.sentence.format(**{k: ", ".join(v) for k, v in taken.items()}))
    rules = [RULES[name] for name in config["truth"]]
    cited = [*(m.citations for m in methods.values()), *(rule.citations for rule in rules)]
    return Paragraph(
        sentences,
        {rule.name: rule.sentence.format(**config) for rule in rules},
        sorted({citation for citations in cited for citation in citations}),
    )


def _spelt(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
