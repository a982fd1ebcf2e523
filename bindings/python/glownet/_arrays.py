"""From whatever a caller has to an array that the native part can read."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InvalidInputError

Array: TypeAlias = NDArray[Any]


def contiguous(array: Array) -> Array:
    """It is the array itself if that is row-major, aligned and in the machine's byte order."""
    flags = array.flags
    if flags.c_contiguous and flags.aligned and array.dtype.isnative:
        return array
    return np.array(array, array.dtype.newbyteorder("="), order="C")


def converted(value: ArrayLike, dtype: np.dtype[Any] | None, name: str) -> Array:
    """An input's array in its type. A conversion may round floats, and must change no integer."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise InvalidInputError(f"input {name!r} takes numbers, but was given {type(value).__name__} of {array.dtype}")
    if dtype is None or array.dtype == dtype:
        return contiguous(array)
    with np.errstate(invalid="ignore"):
        result = array.astype(dtype, order="C")
    if dtype.kind != "f" and not np.array_equal(result, array):
        raise InvalidInputError(f"input {name!r} takes {dtype}, which cannot hold these {array.dtype.name} values")
    return result
