"""Gene Ontology and STRING for an organism, from their makers."""

from pathlib import Path
from typing import NamedTuple

from anchorscreen.errors import InputError
from anchorscreen.io.download import download
from anchorscreen.settings.prediction import ORGANISMS, Prediction

GENE_ONTOLOGY = "https://current.geneontology.org"
STRING = "https://stringdb-downloads.org/download"
_STRING_VERSION = "v12.0"
# The annotations' name since Gene Ontology's release of June 2026, and NCBI's taxon.
_ORGANISMS = {
    "yeast": ("YEAST-mod", 4932),
    "human": ("HUMAN-uniprot", 9606),
    "mouse": ("MOUSE-mod", 10090),
}


class PublicFiles(NamedTuple):
    annotations: Path
    ontology: Path
    links: Path
    names: Path


def addresses(organism: str) -> list[str]:
    """In the order of `PublicFiles`."""
    annotations, taxon = _ORGANISMS[organism]
    tables = [f"protein.{table}.{_STRING_VERSION}" for table in ("links", "info")]
    return [
        f"{GENE_ONTOLOGY}/annotations/gaf/{annotations}.gaf.gz",
        f"{GENE_ONTOLOGY}/ontology/go-basic.obo",
        *(f"{STRING}/{table}/{taxon}.{table}.txt.gz" for table in tables),
    ]


def fetch(settings: Prediction) -> None:
    """Download all that `knowledge` asks for, and nothing else."""
    for entry in settings.knowledge:
        if entry.path in ORGANISMS:
            public_files(entry.path, settings.knowledge_folder)


def public_files(organism: str, folder: str) -> PublicFiles:
    """Files that were fetched before are used as they are, so that results do not drift."""
    place = Path(folder).expanduser() / organism
    try:
        return PublicFiles(*(download([url], None, place) for url in addresses(organism)))
    except InputError as error:
        raise InputError(
            f"knowledge: {organism}: {error} You can also list these files under `knowledge`: "
            + ", ".join(addresses(organism))
        ) from None
