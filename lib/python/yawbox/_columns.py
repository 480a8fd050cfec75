"""Boxes and points from tables whose columns have names, such as a DataFrame or one of its rows."""

import functools
from typing import Any, NoReturn

import numpy as np
import numpy.typing as npt

from . import _api, _support

_BOX = ["x", "y", "z", "dx", "dy", "dz", "yaw"]
_WANTED = {
    "point": _BOX[:3],
    "pose": [*_BOX[:3], "roll", "pitch", "yaw"],
    "box": [*_BOX, "vx", "vy"],
    "moving_box": [*_BOX, "vx", "vy"],
}
_NO_VELOCITY = [*_BOX, "score", "label", "frame", "time", "track", "index"]


def _refuse(lacking: list[str], names: tuple[str, ...]) -> NoReturn:
    raise ValueError(
        f"has no {', '.join(lacking)} among its columns ({', '.join(names)}): rename them, or pass "
        "just the numbers that are wanted, in their order, as an array"
    )


@functools.lru_cache(maxsize=64)
def _places(names: tuple[str, ...], content: str) -> list[int]:
    wanted = _WANTED[content]
    found = {name: _api._column_of(name, names) for name in wanted}
    if content == "point" and found["z"] is None:
        wanted = wanted[:2]
    elif "vx" in wanted and None in (found["vx"], found["vy"]):
        # A velocity under another name must not pass for standing still.
        known = {_api._column_of(name, names) for name in _NO_VELOCITY} - {None}
        if content == "box" or len(known) == len(names):
            wanted = _BOX
    if lacking := [name for name in wanted if found[name] is None]:
        _refuse(lacking, names)
    return [place for name in wanted if (place := found[name]) is not None]


def has_yaw(names: tuple[str, ...]) -> bool:
    return _api._column_of("yaw", names) is not None


def by_name(values: Any, names: tuple[str, ...], content: str) -> npt.NDArray[Any]:  # noqa: ANN401
    """A box comes with any (vx, vy), and a point with the numbers that follow it.

    `values[k]` is the column or the cell with the name `names[k]`.
    """
    places = _places(names, content)
    columns = [_support.as_array(values[place]) for place in places]
    if content == "point":
        further = (np.asarray(values[place]) for place in range(max(places) + 1, len(names)))
        columns += [column for column in further if column.dtype.kind in "biuf"]
        if len(places) == 2 and len(columns) > 2:
            _refuse(["z"], names)
    return np.stack(columns, axis=-1)
