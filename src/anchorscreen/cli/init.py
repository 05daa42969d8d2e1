"""`anchorscreen init`: a commented config and the cluster profiles."""

from pathlib import Path
from typing import Any

from anchorscreen.core.reference import commented_config
from anchorscreen.files import write_text
from anchorscreen.resources import bundled


def main(_: dict[str, Any]) -> int:
    contents = {Path("config.yaml"): commented_config()}
    for profile in sorted(bundled("workflow").glob("profiles/*/config.yaml")):
        contents[profile.relative_to(bundled("workflow"))] = profile.read_text(encoding="utf-8")
    for path, text in contents.items():
        print(f"kept {path}, which is already there" if path.exists() else f"wrote {path}")
        if not path.exists():
            write_text(path, text)
    print("Set `data` in config.yaml. Then: anchorscreen run --config config.yaml")
    return 0
