"""What this process may use of the machine."""

from functools import cache
from itertools import product
from pathlib import Path

import psutil


def machine_memory_gb() -> float:
    """This machine's memory, or the share of it that a container or a scheduler allows."""
    limits = [psutil.virtual_memory().total]
    membership = Path("/proc/self/cgroup")
    for line in membership.read_text().splitlines() if membership.exists() else []:
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder, name in product(
            [group, *group.parents], ("memory.max", "memory.limit_in_bytes")
        ):
            for path in (
                Path("/sys/fs/cgroup", folder, name),
                Path("/sys/fs/cgroup/memory", folder, name),
            ):
                if path.exists() and (text := path.read_text().strip()).isdigit():
                    limits.append(int(text))
    return min(limits) / 2**30


@cache
def usable_cpus() -> int:
    """Within this process's affinity and its container's quota."""
    import joblib  # few jobs need it

    return joblib.cpu_count()
