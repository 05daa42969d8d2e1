"""`anchorscreen simulate`: a screen with known truth."""

from pathlib import Path
from typing import Any

from anchorscreen.settings.reading import Simulation
from anchorscreen.simulation.export import write_simulated


def main(given: dict[str, Any]) -> int:
    screen, effects = write_simulated(Path(given.pop("out")), Simulation.checked(given))
    print(f"wrote the simulated screen {screen}, and its network's effects to {effects}")
    return 0
