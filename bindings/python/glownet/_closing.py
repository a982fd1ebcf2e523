"""What all objects that hold GPU memory have in common."""

from typing import Protocol, Self


class Closable(Protocol):
    def close(self) -> None: ...


class Closing:
    """It frees its GPU memory when it is closed, when its `with` block ends, or when it is garbage collected."""

    _native: Closable

    def close(self) -> None:
        """Frees its GPU memory. It cannot be used afterwards."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
