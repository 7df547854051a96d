"""The model and the object size that an image got, as the fronts tell their users."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self


class ModelChoice(NamedTuple):
    """Either is None if the method has none. The size is in pixels."""

    model: str | None = None
    object_size: float | None = None

    @classmethod
    def of(cls, derived: Mapping[str, Any]) -> Self:
        """From a result's derived values."""
        size = derived.get("object_size")
        return cls(derived.get("model"), size and float(f"{size:.4g}"))

    def __str__(self) -> str:
        size = f"object size {self.object_size:g} px" if self.object_size else None
        return ", ".join(filter(None, [self.model and f"model {self.model}", size]))

    def after(self, text: str) -> str:
        return f"{text} ({self})" if any(self) else text
