"""Reading the labels and making the plan, before any result is written."""

from pathlib import Path
from typing import Any

from anchorscreen.errors import naming
from anchorscreen.files import sha256, write_json
from anchorscreen.machine import machine_memory_gb
from anchorscreen.pipeline.planning import make_plan
from anchorscreen.pipeline.steps.source import open_source, source_name
from anchorscreen.progress import say
from anchorscreen.settings.analysis import Settings


def write_plan(
    name: str, settings: dict[str, Any], download: Path | None, where: str, out: Path
) -> None:
    """Check a dataset against its settings, and plan the run. `where` is local or cluster."""
    checked = Settings.checked(settings["settings"])
    limit = checked.memory_gb or (machine_memory_gb() if where == "local" else None)
    dataset = open_source(checked, download, limit)
    local = Path(checked.data or "")
    if checked.sha256 and local.is_file() and sha256(local) != checked.sha256.lower():
        dataset.notes.append("warning: this is not the file that `sha256` stands for")
    with naming(source_name(checked, download)):
        plan = make_plan(dataset, checked, limit)
    for note in plan.notes:
        say(f"{name}: {note}")
    write_json(out, plan.model_dump())
