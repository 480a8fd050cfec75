"""Boxes and points from tables whose columns have names, such as a DataFrame or one of its rows."""

from typing import Any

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
_BY_POSITION = "rename the columns, or pass .to_numpy() to read them by position"


def by_name(table: Any, names: list[str], content: str) -> npt.NDArray[Any]:  # noqa: ANN401
    """A box comes with any (vx, vy), and a point with the numbers that follow it."""
    is_row = not hasattr(table, "columns")
    values = list(table) if is_row else [table[key] for key in table.columns]
    wanted = _WANTED[content]
    found = {name: _api._column_of(name, names) for name in wanted}
    has_velocity = found.get("vx") is not None and found.get("vy") is not None
    if content == "point":
        wanted = wanted[: 2 if found["z"] is None else 3]
    elif "vx" in wanted and not has_velocity and (content == "box" or len(names) < 9):
        wanted = _BOX
    if lacking := [name for name in wanted if found[name] is None]:
        advice = "; boxes that stand must come without further columns" * (lacking[0][0] == "v")
        raise ValueError(
            f"has no {', '.join(lacking)} among its columns ({', '.join(names)}): "
            f"{_BY_POSITION}{advice}"
        )
    places = [place for name in wanted if (place := found[name]) is not None]
    columns = [_support.as_array(values[place]) for place in places]
    if len(places) == 3:
        further = map(np.asarray, values[max(places) + 1 :])
        columns += [column for column in further if column.dtype.kind in "biuf"]
    return np.stack(columns, axis=-1)
