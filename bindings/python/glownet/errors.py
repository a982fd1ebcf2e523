"""glownet's exceptions. The class is stable, and the message is for people."""


class Error(Exception):
    """The base of all glownet's exceptions."""


class FileError(Error, OSError):
    """A file could not be read."""


class InvalidModelError(Error, ValueError):
    """The model is damaged or contradicts itself."""


class UnsupportedError(Error, NotImplementedError):
    """The model, the device or an option needs something that glownet does not have."""


class UnsupportedOperatorsError(UnsupportedError):
    """The model uses operators that glownet does not have. `operators` lists them all."""

    operators: list[str]


class InvalidInputError(Error, ValueError):
    """An argument does not fit the model or the call."""


class TooLargeError(Error):
    """The work is past one of glownet's limits, or the device's."""


class ShaderError(Error):
    """The driver refused a shader."""


class ContextError(Error, RuntimeError):
    """There is no OpenGL context that this call can use."""


class ContextLostError(ContextError):
    """The GPU was reset. Make a new `Device`, and new networks on it."""


class OutOfMemoryError(Error, MemoryError):
    """The GPU ran out of memory. The device still works."""


class GlError(Error):
    """The driver reported an error."""
