"""A validation's results, whether just computed or loaded from their folder."""

import html
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

import anndata
import pandas as pd

from anchorscreen.errors import InputError, nearest, some
from anchorscreen.files import FORMAT_VERSION, PARTIAL, read_json, write_json
from anchorscreen.io.folder import PROVENANCE, ResultsFolder
from anchorscreen.io.lock import locked
from anchorscreen.io.result_tables import Pairs, read_table, write_pairs, write_table
from anchorscreen.parallel import thread_map

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = ["method", "tp_top100", "average_precision", "ap_shuffled", "beats_chance", "beats_prior"]


def _write_network(path: Path, graph: Any) -> None:
    import networkx

    networkx.write_graphml(graph, path)


def _read_network(path: Path) -> Any:
    import networkx

    return networkx.read_graphml(path)


_FORMATS: dict[str, tuple[Callable[[Path], Any], Callable[[Path, Any], None]]] = {
    ".tsv": (read_table, write_table),
    ".parquet": (pd.read_parquet, write_pairs),
    ".h5ad": (anndata.read_h5ad, lambda path, adata: adata.write_h5ad(path)),
    ".graphml": (_read_network, _write_network),
}


class Item(NamedTuple):
    """One file of the results. A figure or a page has no value to get."""

    get: Callable[[], Any] | None
    write: Callable[[Path], object]

    @classmethod
    def of(cls, value: Any) -> "Item":
        if isinstance(value, Item):
            return value
        get = cache(value.frame) if isinstance(value, Pairs) else lambda: value
        return cls(get, lambda path: _FORMATS[path.suffix][1](path, value))

    @classmethod
    def stored(cls, path: Path) -> "Item":
        def stamp() -> tuple[int, int] | None:
            return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None

        def unchanged(loaded: object = stamp()) -> Path:
            if stamp() != loaded:
                raise InputError(f"{path}: it has changed since it was loaded. Load it again.")
            return path

        get = (
            cache(lambda: _FORMATS[path.suffix][0](unchanged()))
            if path.suffix in _FORMATS
            else None
        )
        return cls(get, lambda target: shutil.copyfile(unchanged(), target))


class _Tables(Mapping[str, Any]):
    """The files of one folder by their stems, each read when it is first asked for."""

    def __init__(self, items: dict[str, Item], folder: str) -> None:
        own = ((Path(name), item.get) for name, item in items.items())
        self._getters = {path.stem: get for path, get in own if get and path.parent.name == folder}

    def __getitem__(self, name: str) -> Any:
        if name not in self._getters:
            raise KeyError(f"these results have no {name!r}. {nearest(name, self._getters)}")
        return self._getters[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._getters

    def __iter__(self) -> Iterator[str]:
        return iter(self._getters)

    def __len__(self) -> int:
        return len(self._getters)

    def __repr__(self) -> str:
        return f"tables of {', '.join(self._getters)}"


class Results:
    """What `validate` and `load` return. Each file of a results folder is an attribute.

    `summary`, `curves`, `predictions` and the other tables are data frames, `dataset` is AnnData,
    and `network` a networkx graph. `scores` has a table for each method, and `truth` one for each
    rule. `answer` is the verdict, and `provenance` says what it was all made from.
    """

    def __init__(
        self, provenance: dict[str, Any], items: dict[str, Item], workers: int = 1
    ) -> None:
        self._workers = workers
        self.provenance, self._items, self._tables = provenance, items, _Tables(items, "")
        self.answer: str = provenance["answer"]
        self.scores: Mapping[str, pd.DataFrame] = _Tables(items, "scores")
        self.truth: Mapping[str, pd.DataFrame] = _Tables(items, "truth")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self._tables[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._tables]

    def plot(self, truth: str | None = None, pairs: str | None = None) -> "Figure":
        """True against false positives, as in `curves.png`.

        `truth` and `pairs` name one of the run's rules and sets of pairs, by default the first.
        """
        from anchorscreen.report.figures import draw_curves

        view = []
        for column, name in (("truth", truth), ("pairs", pairs)):
            choices = list(self.curves[column].unique())
            if name is not None and name not in choices:
                raise InputError(f"{column}: these results have {some(choices)}, not {name!r}.")
            view.append(name or choices[0])
        return draw_curves(self.curves, self.random_band, title_of(self.provenance), *view)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write what `anchorscreen run` writes for one dataset, the report too.

        Earlier results in the folder are replaced. No other file is.
        """
        path = Path(folder).expanduser()
        target = ResultsFolder(path)
        target.check(
            [*self._items, PROVENANCE], [Path(i["path"]) for i in self.provenance["inputs"]]
        )
        with (
            locked(path / "work"),
            TemporaryDirectory(prefix=PARTIAL, dir=path / "work") as staging,
        ):
            self.write(Path(staging))
            target.publish(Path(staging))

    def write(self, staging: Path) -> None:
        """Into an empty folder, with none of the care that `save` takes."""

        def write_each(names: list[str]) -> None:
            for name in names:
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                self._items[name].write(staging / name)

        # Parquet is written outside the GIL. The rest is not, and figures cannot share threads.
        parquet = [name for name in self._items if name.endswith(".parquet")]
        rest = [name for name in self._items if name not in parquet]
        thread_map(write_each, [rest, *([name] for name in parquet)], self._workers)
        write_json(staging / PROVENANCE, self.provenance)

    def _leading_rows(self) -> pd.DataFrame:
        summary = self.summary
        first = summary[
            (summary[["truth", "pairs"]] == summary.iloc[0][["truth", "pairs"]]).all(axis=1)
        ]
        return first.filter(_SHOWN).sort_values("average_precision", ascending=False)

    def _contents(self) -> str:
        return f"Attributes: {', '.join(['scores', 'truth', *self._tables])}. Methods: plot, save."

    def __repr__(self) -> str:
        rows = self._leading_rows().to_string(index=False, float_format="{:.3g}".format)
        return f"{title_of(self.provenance)}: {self.answer}\n\n{rows}\n\n{self._contents()}"

    def _repr_html_(self) -> str:
        rows = self._leading_rows().to_html(index=False, float_format="{:.3g}".format)
        title, answer, contents = map(
            html.escape, (title_of(self.provenance), self.answer, self._contents())
        )
        return f"<p><b>{title}</b>: {answer}</p>{rows}<p><small>{contents}</small></p>"


def title_of(provenance: dict[str, Any]) -> str:
    return provenance["name"] + " (simulated)" * provenance["simulated"]


def load(folder: str | PathLike[str]) -> Results:
    """Open one dataset's results, such as `results/screen`, from this release or an earlier one."""
    path = Path(folder).expanduser().absolute()
    names = ResultsFolder(path).results()
    if PROVENANCE not in names:
        inside = [str(file.parent) for file in sorted(path.glob(f"*/{PROVENANCE}"))]
        hint = f" Did you mean {' or '.join(inside)}?" if inside else ""
        raise InputError(f"{folder}: it holds no finished results of anchorscreen.{hint}")
    provenance = json.loads((path / PROVENANCE).read_bytes())
    if provenance["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder}: a later release of anchorscreen wrote it. Upgrade to open it.")
    if "answer" not in provenance:  # release 0.1.0 kept it among the working files
        kept = path / "work/answer.json"
        provenance |= read_json(kept) if kept.exists() else {"name": path.name, "answer": ""}
    names.remove(PROVENANCE)
    return Results(provenance, {name: Item.stored(path / name) for name in names})
