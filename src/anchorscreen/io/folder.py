"""A results folder, in which only what anchorscreen wrote is ever replaced or deleted.

Its manifest lists those files by part: the results, and any exported folds. Each part has the
`key` of all that it was made from, and the `basis` that it shares with the other: data and folds.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from anchorscreen.errors import InputError, some
from anchorscreen.files import PARTIAL, link_or_copy, read_json, sha256, write_json

PROVENANCE, RESULTS = "provenance.json", "results"
_MANIFEST = "manifest.json"
_HASHED_BYTES = 2**25  # a larger file is known by its size, since every start checks them all
# Release 0.1.0 kept no manifest. These are its results, and the other files that it may have left.
_FIRST_RESULTS = (
    "dataset.h5ad", "environments.tsv", "folds.tsv", "curves.tsv", "random_band.tsv", "summary.tsv",
    "top_pairs.tsv", "curves.png", "curves.pdf", "predictions.tsv", "network.graphml",
    "report.html", PROVENANCE,
)  # fmt: skip
_FIRST_OTHERS = (
    "causalbench.tsv", "published.tsv", "training/fold_[0-9]*.h5ad", "training/fold_[0-9]*.tsv.gz",
    "work/plan.json", "work/answer.json", "work/prediction_notes.json", "work/pseudobulk.h5ad",
    "work/fits/*/*", "work/notes/*.json", "work/truth/*.npz",
)  # fmt: skip
_SHIFTS = b"method\tgamma\tstrength\ttest_error\tbound\n"


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def _parts(self) -> dict[str, Any]:
        manifest = self.path / _MANIFEST
        if not manifest.exists():
            return _first_release_parts(self.path)
        try:
            return read_json(manifest)["anchorscreen"]
        except (ValueError, KeyError, TypeError):
            raise _not_ours(self.path, [_MANIFEST]) from None

    def _record(self, parts: dict[str, Any]) -> None:
        write_json(self.path / _MANIFEST, {"anchorscreen": parts})

    def results(self) -> list[str]:
        """The names of the result files that are there."""
        listed = self._parts().get(RESULTS, {}).get("files", {})
        return [name for name in listed if (self.path / name).exists()]

    def is_current(self, key: str) -> bool:
        part = self._parts().get(RESULTS, {})
        return part.get("key") == key and all((self.path / name).exists() for name in part["files"])

    def check(self, names: Iterable[str], inputs: Iterable[Path]) -> None:
        """Refuse a folder that holds an input, or where one of `names` is not as we wrote it."""
        own = self.path.resolve()
        for path in inputs:
            places = (path.resolve(), path.parent.resolve() / path.name)  # a link, and its target
            if any(own in p.parents and own / "download" not in p.parents for p in places):
                raise InputError(
                    f"{path}: this input is inside {self.path}, where the results would go. "
                    "Move it elsewhere, or choose another folder (--out)."
                )
        parts = self._parts()
        present = (
            name for name in names if (path := self.path / name).exists() or path.is_symlink()
        )
        if foreign := [name for name in present if not self._is_ours(name, parts)]:
            raise _not_ours(self.path, foreign)

    def adopt(self) -> None:
        """Give a folder of release 0.1.0 its manifest, before any of the evidence is replaced."""
        if not (self.path / _MANIFEST).exists() and (parts := self._parts()):
            self._record(parts)

    def _is_ours(self, name: str, parts: dict[str, Any]) -> bool:
        marks = [part["files"][name] for part in parts.values() if name in part["files"]]
        path = self.path / name
        return bool(marks) and path.is_file() and _fingerprint(path) in marks

    def publish(
        self, staging: Path, part: str = RESULTS, key: str | None = None, basis: str | None = None
    ) -> None:
        """Put the files of `staging` in the place of the part's, and of all with another basis.

        Wherever this is cut short, each of our files is in the manifest, and no two are of
        different data.
        """
        staged = (path for path in sorted(staging.rglob("*")) if path.is_file())
        files = {str(p.relative_to(staging)): _fingerprint(p) for p in staged if p.name[0] != "."}
        self.check(files, [])
        self.adopt()
        earlier = self._parts()
        kept = {k: v for k, v in earlier.items() if k != part and basis and v["basis"] == basis}
        staying = {name for other in kept.values() for name in other["files"]} - set(files)
        for name in {name for other in earlier.values() for name in other["files"]} - staying:
            if self._is_ours(name, earlier):
                (self.path / name).unlink()
        self._record(kept | {part: {"key": key, "basis": basis, "files": files}})
        # The provenance goes last: it is what makes a folder look finished.
        for name in sorted(files, key=lambda name: name == PROVENANCE):
            target = self.path / name
            target.parent.mkdir(exist_ok=True)
            (partial := target.with_name(PARTIAL + target.name)).unlink(missing_ok=True)
            link_or_copy(staging / name, partial)
            partial.replace(target)


def _not_ours(folder: Path, names: list[str]) -> InputError:
    return InputError(
        f"{folder}: the results would replace {some(names)}, which anchorscreen did not write, or "
        "which you have changed. Move that elsewhere, or choose another folder (--out)."
    )


def _fingerprint(path: Path) -> str:
    size = path.stat().st_size
    return sha256(path) if size <= _HASHED_BYTES else f"{size} bytes"


def _first_release_parts(folder: Path) -> dict[str, Any]:
    """What a manifest would say of a folder that has none: nothing, unless it is plainly ours."""
    if (shifts := folder / "shifts.tsv").is_file() and shifts.read_bytes().startswith(_SHIFTS):
        return {RESULTS: _part(folder, ["shifts.tsv", "shifts.png", "shifts.pdf"])}
    provenance, plan = (_stored(folder / name) for name in (PROVENANCE, "work/plan.json"))
    if "anchorscreen" not in provenance.get("versions", ()) and "variants" not in plan:
        return {}
    config = provenance.get("config", {})
    results = [
        *_FIRST_RESULTS,
        *(f"scores/{method['name']}.parquet" for method in provenance.get("methods", [])),
        *(f"truth/{rule}.parquet" for rule in config.get("truth", [])),
        *["causalbench.tsv"] * ("differential" in config.get("truth", [])),
        *["published.tsv"] * config.get("published", False),
    ]
    # Of methods and rules that were dropped, each table has a twin among the working files.
    others = [
        *(f"scores/{path.stem}.parquet" for path in folder.glob("work/notes/*.json")),
        *(f"truth/{path.stem}.parquet" for path in folder.glob("work/truth/*.npz")),
        *(str(path.relative_to(folder)) for name in _FIRST_OTHERS for path in folder.glob(name)),
    ]
    return {RESULTS: _part(folder, results), "others": _part(folder, others)}


def _part(folder: Path, names: list[str]) -> dict[str, Any]:
    files = {name: _fingerprint(folder / name) for name in names if (folder / name).is_file()}
    return {"key": None, "basis": None, "files": files}


def _stored(path: Path) -> dict[str, Any]:
    try:
        values = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return values if isinstance(values, dict) and "format_version" in values else {}
