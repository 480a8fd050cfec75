"""Upright 3D box geometry for robots, on NumPy arrays.

A box is a row of (x, y, z, dx, dy, dz, yaw): its centre, its full sides, and its yaw in radians,
counter-clockwise about z. A call computes in float32 if all its real arrays are float32, and
otherwise in float64. Misuse raises ValueError, and a file that cannot be opened or written OSError.
"""

import importlib as _importlib
import typing as _typing

from . import _api, _support
from ._api import *  # noqa: F403
from ._paste import PasteBoxes

_support.open_when_read(_api.Scene, "positions", "point_columns")

__version__ = _api.version()
__all__ = ["PasteBoxes"]
__all__ += _api.__all__

if _typing.TYPE_CHECKING:
    from . import ros as ros
    from . import torch as torch
else:

    def __getattr__(name: str) -> object:
        """The optional parts wait until they are used."""
        if name in ("ros", "torch"):
            return _importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module 'yawbox' has no attribute {name!r}")
