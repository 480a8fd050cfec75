"""Brings predictions and targets, as a training loop has them, into the form that C++ takes."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sized
from typing import Any

import numpy as np

from ._support import (
    Record,
    as_array,
    as_items,
    as_list,
    classes,
    column_names,
    field_names,
    values_of,
)

Batch = dict[str, Any]

# Other keys are passed over, unless they may hold a field that is absent.
_LOOKALIKES = {
    "labels": re.compile("label|class|cls|name|categor|type", re.IGNORECASE),
    "batch": re.compile("batch|frame|sample|scene|^token|time", re.IGNORECASE),
    "ignore_mask": re.compile("ignore|crowd", re.IGNORECASE),
}
_RECORDS = (dict, Record, Mapping)  # the test for any mapping is the slowest
_REQUIRED = {"Predictions": ("boxes", "scores"), "Targets": ("boxes",)}
_FRAME_IDS = ("frame", "frame_id", "sample_idx", "sample_token", "token")


def _fields_of(given: Any, kind: str, is_frame: bool = False) -> Batch:  # noqa: ANN401
    """The fields that are given, as arrays."""
    names = field_names(classes[kind])
    if not isinstance(given, _RECORDS):
        given = dict(zip(names, values_of(kind, given, ""), strict=True))
    own = {name: value for name in names if name in given and (value := given[name]) is not None}
    for name in _REQUIRED[kind]:
        if name not in own:
            raise ValueError(f"lacks {name!r}, and has {', '.join(map(repr, given.keys()))}")
    for name, value in own.items():
        try:
            if type(value) is not np.ndarray or value.dtype.kind not in "biuf":
                is_box = name == "boxes"
                own[name] = as_items(value, "box") if is_box else as_array(value, with_text=True)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    if len(own) == len(given.keys()) and own["boxes"] is given["boxes"]:
        return own  # there is no other key, and no column with a name
    others = {key: given[key] for key in given.keys() if key not in names}
    rows = _long_axes(own["boxes"].shape[:-1])
    for_each_box = [key for key, x in others.items() if _long_axes(_shape_of(x)) == rows]
    for name, pattern in _LOOKALIKES.items():
        if name in own or (is_frame and name == "batch"):
            continue
        for key in filter(pattern.search, map(str, for_each_box + column_names(given["boxes"]))):
            raise ValueError(f"has {key!r} but no {name!r}: give it under that key, or remove it")
    return own


def _shape_of(value: Any) -> tuple[int, ...]:  # noqa: ANN401
    """(-1,) for a single value, which is not a column even beside a single box."""
    if hasattr(value, "shape"):
        return tuple(value.shape) or (-1,)
    is_list = isinstance(value, Sized) and not isinstance(value, str | bytes | Mapping)
    return (len(value),) if is_list else (-1,)


def _long_axes(shape: tuple[int, ...]) -> list[int]:
    return [size for size in shape if size != 1]


def _text_of_id(value: Any) -> str | None:  # noqa: ANN401
    """The same for 3, 3.0, "003" and a tensor of 3."""
    item = value.item() if getattr(value, "shape", None) == () else value
    item = item.decode(errors="replace") if isinstance(item, bytes) else item
    return str(item).removesuffix(".0").lstrip("0") if np.isscalar(item) else None


def _refuse_other_order(preds: object, target: object) -> None:
    """Frames go by position, which the ids that they carry must not contradict."""
    if not isinstance(preds, list | tuple) or not isinstance(target, list | tuple):
        return
    for index, (a, b) in enumerate(zip(preds, target, strict=False)):
        for key in _FRAME_IDS if isinstance(a, Mapping) and isinstance(b, Mapping) else ():
            if key in a and len({_text_of_id(side.get(key)) for side in (a, b)} - {None}) > 1:
                raise ValueError(f"frame {index} has another {key} in preds than in target")


def _joined(frames: list[Batch]) -> Batch:
    """One batch, in which a frame's position is its id."""
    if any("batch" in frame for frame in frames):
        raise ValueError("has frames that go by position, so it cannot have a 'batch' too")
    counts = [len(frame["boxes"]) for frame in frames]
    filled = [index for index, count in enumerate(counts) if count > 0]
    joined = {}
    for name in dict.fromkeys(itertools.chain.from_iterable(frames[index] for index in filled)):
        parts = []
        for index in filled:
            part, count = frames[index].get(name), counts[index]
            if part is None and name == "ignore_mask":
                part = np.zeros(count, bool)
            if part is None or part.ndim == 0 or len(part) != count:
                raise ValueError(f"frame {index} must have {name} for each of its {count} boxes")
            if name == "boxes" and part.shape != (count, 7):
                if part.ndim != 2 or part.shape[1] > 16:
                    problem = f"boxes must have the shape (N, 7), but has {part.shape}"
                    raise ValueError(f"frame {index}: {problem}")
                part = part[:, :7]
            parts.append(part)
        if name == "labels" and len({part.dtype.kind == "U" for part in parts}) > 1:
            raise ValueError("has names for labels in some frames, and numbers in others")
        joined[name] = np.concatenate(parts)
    nothing = dict.fromkeys(("boxes", "scores"), np.empty(0, np.float32))
    return nothing | joined | {"batch": np.repeat(np.arange(len(frames), dtype=np.int32), counts)}


def _packed(given: object, kind: str) -> tuple[Batch, int | None]:
    """Also the number of frames, if they go by position."""
    if isinstance(given, list | tuple) and all(isinstance(x, _RECORDS) for x in given):
        return _joined([_fields_of(frame, kind, is_frame=True) for frame in given]), len(given)
    batch = _fields_of(given, kind)
    if batch["boxes"].ndim != 3:
        return batch, None
    count = len(batch["boxes"])
    if any(values.shape[:1] != (count,) for values in batch.values()):
        raise ValueError(f"has boxes for {count} frames, and must have the same in each field")
    return _joined([{name: x[k] for name, x in batch.items()} for k in range(count)]), count


def _is_text(values: Any) -> bool:  # noqa: ANN401
    return bool(values.dtype.kind == "U")


def _fits_int32(ids: Any) -> bool:  # noqa: ANN401
    if ids.dtype.kind not in "biu":
        return False
    # `min` and `max` take longer to start than a small batch takes to match.
    return ids.dtype == "i" or bool(-(2**31) <= ids[ids.argmin()] and ids[ids.argmax()] < 2**31)


def _number_frames(sides: list[Batch]) -> None:
    """Gives texts and wide numbers their ranks, which keeps the order that decides ties."""
    ids = [side["batch"].ravel() for side in sides]
    if all(map(_fits_int32, ids)):
        return
    if len(set(map(_is_text, ids))) > 1:
        raise ValueError("`batch` holds text on one side, and numbers on the other")
    if len({x.dtype.kind == "M" for x in ids}) > 1:
        raise ValueError("`batch` holds times on one side, and numbers on the other")
    for x in ids if len({x.dtype for x in ids}) > 1 else ():
        if x.dtype.kind == "f" and (np.any(x % 1) or np.any(np.spacing(abs(x)) > 1)):
            raise ValueError("`batch` may be rounded more on one side: give both one dtype")
    # NumPy would join signed and unsigned ids as floats, which round.
    ids = [x.astype(np.int64) if x.dtype.kind == "u" else x for x in ids]
    ranks = np.unique(np.concatenate(ids), return_inverse=True)[1]
    for side, own in zip(sides, np.split(ranks, [len(ids[0])]), strict=False):
        side["batch"] = own


def _number_classes(sides: list[Batch], names: list[Any]) -> list[Any]:
    """A name in any letter case becomes its position in the result, or -1 if it is not listed."""
    named = [side for side in sides if _is_text(side["labels"])]
    if not named:
        return names
    found = [np.unique(side["labels"], return_inverse=True) for side in named]
    if not names:
        if len(named) < len(sides):
            raise ValueError("`labels` holds names and numbers, so `class_names` must relate them")
        spellings = {text.lower(): text for texts, _ in found for text in texts.tolist()}
        names = [spellings[key] for key in sorted(spellings)]
    labels = {str(name).lower(): label for label, name in enumerate(names)}
    for side, (texts, places) in zip(named, found, strict=True):
        side["labels"] = np.array([labels.get(text.lower(), -1) for text in texts])[places]
    return names


def prepare(
    function: str, preds: object, target: object, class_names: Iterable[str] | None
) -> tuple[object, object, list[Any]]:
    where = "preds: "
    try:
        found, found_frames = _packed(preds, "Predictions")
        where = "target: "
        truth, truth_frames = _packed(target, "Targets")
        where = "class_names: "
        if isinstance(class_names, set | frozenset):
            raise ValueError("must be a list, as a set has no order")
        names = [] if class_names is None else as_list(class_names)
        where = ""
        _refuse_other_order(preds, target)

        def having(name: str) -> list[Batch]:
            return [side for side in (found, truth) if name in side and side[name].size > 0]

        if found_frames != truth_frames:
            if found_frames is not None and truth_frames is not None:
                raise ValueError(f"preds has {found_frames} frames, but target has {truth_frames}")
            positions = np.arange(found_frames or truth_frames or 0)
            ids = [side["batch"] for side in having("batch")]
            if any(x.dtype.kind == "M" or not np.isin(x, positions).all() for x in ids):
                raise ValueError("one side's frames go by position, so `batch` must hold positions")
        _number_frames(having("batch"))
        names = _number_classes(having("labels"), names)
    except ValueError as error:
        raise ValueError(f"{function}: {where}{error}") from None
    # A tuple with a value for each field is the quickest for C++ to read.
    return (
        tuple(map(found.get, field_names(classes["Predictions"]))),
        tuple(map(truth.get, field_names(classes["Targets"]))),
        names,
    )
