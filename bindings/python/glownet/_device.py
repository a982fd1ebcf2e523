"""The OpenGL context that models run on."""

import atexit
import logging
import os
import threading
from typing import Literal, Self

from . import _native
from ._closing import Closing
from .errors import InvalidInputError

atexit.register(_native.stop_threads)


class Device(Closing):
    """An OpenGL context. Networks, processors and predictors share one of glownet's own, unless you give them another.

    `Device()` makes a context with no window, on a real GPU if there is one. It lives on a thread of its own, so any
    thread can use it, and a context that is current on yours stays so. A device does one call at a time.

    `vendor`, `renderer` and `version` are the driver's names. `software` says that the driver runs on the CPU.
    """

    _native: _native.Device

    def __init__(self, api: Literal["gles", "gl"] | None = None) -> None:
        _follow_log_level()
        self._adopt(_native.Device.headless(api))

    @classmethod
    def current(cls) -> Self:
        """Shares the context that is current on this thread, such as moderngl's or Qt's, so that textures can be used.

        That context must be current in each call, and its OpenGL state is left as it was. Close the device before
        you destroy the context.
        """
        _follow_log_level()
        device = cls.__new__(cls)
        device._adopt(_native.Device.current())
        return device

    def _adopt(self, native: "_NativeDevice") -> None:
        self._native, info = native, native.info()
        self.vendor: str = info["vendor"]
        self.renderer: str = info["renderer"]
        self.version: str = info["version"]
        self.api: str = info["api"]
        self.family: str = info["family"]
        self.software: bool = info["software"]

    def self_test(self) -> None:
        """Checks that the driver computes every kind of kernel correctly. A `GlError` lists those that it does not."""
        self._native.self_test()

    def close(self) -> None:
        """Frees the device and everything on it."""
        if _Default.device is self:
            _Default.device = None
        self._native.close()

    def __repr__(self) -> str:
        return f"<glownet.Device {self.renderer!r}, {self.version}>"


_NativeDevice = _native.Device


def _follow_log_level() -> None:
    _native.set_log_level(logging.getLogger("glownet").getEffectiveLevel())


class _Default:
    device: Device | None = None
    lock = threading.Lock()


def _renew_lock() -> None:
    """A thread that held it at a fork does not exist in the child."""
    _Default.lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def given_or_default(device: Device | None) -> Device:
    if isinstance(device, Device):
        return device
    if device is not None:
        raise InvalidInputError(f"device is a glownet.Device, not {device!r}; leave it out to use the GPU")
    with _Default.lock:
        if _Default.device is None:
            _Default.device = Device()
        return _Default.device
