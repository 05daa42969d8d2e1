"""Settings for what is known about the genes, and for what to predict."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from anchorscreen.settings.strict import FilePath, Many, Strict

ORGANISMS = ("yeast", "human", "mouse")
_STRING_LINKS = re.compile(r"protein(\.physical)?\.links(\.detailed|\.full)?")


class KnowledgeFile(Strict):
    """A path alone may stand for it."""

    path: FilePath
    """The file, or `yeast`, `human` or `mouse` to download Gene Ontology and STRING."""
    kind: Literal["sets", "network", "features", "screen"] | None = None
    """What a table or h5ad file holds. By default it is recognised."""
    reading: dict[str, Any] = Field(default_factory=dict)
    """Reading settings for this file, such as `control`, `relative` or `encoding`."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) or hasattr(value, "__fspath__") else value


class Prediction(Strict):
    knowledge: Many[KnowledgeFile] = Field(default_factory=list)
    """Files of gene sets, networks, features by gene, or other screens. `yeast`, `human` or `mouse`
    downloads Gene Ontology and STRING."""
    knowledge_folder: FilePath = "~/.cache/anchorscreen"
    """Where those downloads are kept."""
    predict_for: Many[str] = Field(default_factory=list)
    """Genes whose whole profiles go into `profiles.h5ad`. By default the next targets."""
    next_targets: int = Field(default=50, ge=1)
    """How many genes `next_targets.tsv` proposes."""
    next_among: Many[str] = Field(default_factory=list)
    """Genes to choose them from. By default the measured genes that were never perturbed."""
    next_to_move: Many[str] = Field(default_factory=list)
    """Choose them to move these genes, in place of as many genes as possible."""


def knowledge_files(settings: Prediction) -> list[Path]:
    """The user's files that `knowledge` depends on. Downloads are not among them."""
    paths = [Path(entry.path) for entry in settings.knowledge if entry.path not in ORGANISMS]
    further = (value for entry in settings.knowledge for value in entry.reading.values())
    named = [
        Path(value) for value in further if isinstance(value, str) and Path(value).is_absolute()
    ]
    return list(dict.fromkeys([*paths, *filter(None, map(string_names_file, paths)), *named]))


def is_string_links(path: Path) -> bool:
    return bool(_STRING_LINKS.search(path.name))


def string_names_file(links: Path) -> Path | None:
    """STRING's `protein.info` file, packed or not, beside one of its files of links."""
    if not is_string_links(links):
        return None
    name = _STRING_LINKS.sub("protein.info", links.name).removesuffix(".gz")
    return next(filter(Path.exists, [links.with_name(name), links.with_name(f"{name}.gz")]), None)
