"""One curve: a method with one value for each of its options."""

from typing import Any, NamedTuple

from anchorscreen.files import digest
from anchorscreen.methods.shared.record import Method


class Variant(NamedTuple):
    name: str
    method: Method
    options: Any
    subsamples: int = 0  # that it is refitted on

    @property
    def key(self) -> str:
        """Stands for all that decides its fits on given samples. Its name does not."""
        return digest([self.method.name, self.options.model_dump(), self.subsamples])

    def described(self) -> dict[str, Any]:
        options = self.options.model_dump(mode="json")
        return {"name": self.name, "method": self.method.name, "options": options}
