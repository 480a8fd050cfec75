"""What the compiled module and the generated one share: conversions, errors and base classes."""

import dataclasses
import functools
import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn, Protocol, TypeAlias

import numpy as np
import numpy.typing as npt


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...


class Tracked(Protocol):
    """One track, or several with a row for each."""

    @property
    def box(self) -> npt.ArrayLike: ...
    @property
    def velocity(self) -> npt.ArrayLike: ...


ArrayLike: TypeAlias = npt.ArrayLike | SupportsDLPack
TrackFields: TypeAlias = Tracked | Mapping[str, Any]
Tracks: TypeAlias = TrackFields | Sequence[TrackFields] | Sequence[Sequence[TrackFields]]
Reals: TypeAlias = npt.NDArray[np.floating[Any]]
Integers: TypeAlias = npt.NDArray[np.int64]
Mask: TypeAlias = npt.NDArray[np.bool_]
Texts: TypeAlias = npt.NDArray[np.object_]
# What serves in place of a record: its fields by name, or in order.
Fields: TypeAlias = Mapping[str, Any] | Sequence[Any]

# The generated classes, by name.
classes: dict[str, Any] = {}


class Record:
    """Named values, read as `record.name` or `record["name"]`. `dict(record)` has them all."""

    __slots__: tuple[str, ...] = ()

    def keys(self) -> tuple[str, ...]:
        """The names of the fields."""
        return field_names(type(self))

    def items(self) -> list[tuple[str, Any]]:
        """Each field's name and value."""
        return [(name, self[name]) for name in self.keys()]

    def _assign(self, other: "Record") -> None:
        own: type = type(self)
        for name in stored_names(own) if type(other) is own else other.keys():
            setattr(self, name, getattr(other, name))

    def __setstate__(self, state: tuple[dict[str, object] | None, dict[str, object]]) -> None:
        # A pickle from an earlier release has fewer fields.
        for field in dataclasses.fields(self):  # type: ignore[arg-type]
            if field.default_factory is not dataclasses.MISSING:
                setattr(self, field.name, field.default_factory())
            else:
                setattr(
                    self,
                    field.name,
                    None if field.default is dataclasses.MISSING else field.default,
                )
        of_subclass, of_slots = state
        for name, value in ((of_subclass or {}) | of_slots).items():
            setattr(self, name, value)

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401
        if name not in self.keys():
            raise KeyError(name)
        return getattr(self, name)

    def __contains__(self, name: object) -> bool:
        return name in self.keys()

    def __iter__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} has the fields {', '.join(self.keys())}")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Record) or type(other) is not type(self):
            return NotImplemented
        return are_equal(dict(self), dict(other))


class Native:
    """An object that lives in C++."""

    __slots__ = ("_native", "__weakref__")
    _native: object

    def _arguments(self) -> tuple[object, ...]:
        """What makes an equal object."""
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), self._arguments()


def are_equal(a: object, b: object) -> bool:
    """As `==`, but that arrays give one answer, and NaN equals NaN."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(are_equal(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(are_equal, a, b))
    if isinstance(a, np.ndarray | float) or isinstance(b, np.ndarray | float):
        x, y = np.asarray(a), np.asarray(b)
        return x.shape == y.shape and bool(np.all((x == y) | ((x != x) & (y != y))))
    return a == b


def field_names(cls: Any) -> tuple[str, ...]:  # noqa: ANN401
    return tuple(cls.__dataclass_fields__)


@functools.cache
def stored_names(cls: type) -> tuple[str, ...]:
    """The attributes that hold the fields, some of which may lie behind a property."""
    return tuple(sys.intern(f"_{x}") if hasattr(cls, f"_{x}") else x for x in field_names(cls))


def open_when_read(cls: type, *names: str) -> None:
    """These fields may hold sealed points, which become arrays when they are first read."""
    open_points = sys.modules["yawbox._core"].open_points
    for name in names:
        slot, stored = getattr(cls, name), sys.intern(f"_{name}")
        setattr(cls, stored, slot)
        read = functools.partial(open_points, stored)
        setattr(cls, name, property(read, slot.__set__, slot.__delete__, ""))


def make_native(name: str, capsule: object) -> Native:
    instance: Native = object.__new__(classes[name])
    instance._native = capsule
    return instance


def values_of(name: str, value: object, unused: str) -> tuple[object, ...]:
    cls = classes[name]
    names = field_names(cls)
    if not isinstance(value, cls):
        if isinstance(value, list | tuple | np.ndarray) and len(value) == len(names):
            return tuple(value)
        if unused and isinstance(value, Record | Mapping):
            skipped = unused.split()
            value = {key: item for key, item in value.items() if key not in skipped}
        if not isinstance(value, Mapping):
            refuse(value, f"a yawbox.{name}, or a dict of its fields ({', '.join(names)})")
        value = cls(**value)
    return tuple([getattr(value, field) for field in names])


def refuse(value: object, expected: str) -> NoReturn:
    raise ValueError(f"must be {expected}, but is of type {type(value).__name__}")


def as_flag(value: object) -> bool:
    if not isinstance(value, int | np.integer | np.bool_) or value not in (0, 1):
        refuse(value, "True or False")
    return bool(value)


def as_path(value: str) -> bytes:
    path = os.fsencode(value)
    if b"\0" in path:
        raise ValueError("has a null byte")
    return path


def as_text(value: object) -> str:
    """An option that names a file is a plain string in C++."""
    if not isinstance(value, os.PathLike):
        refuse(value, "a str")
    return os.fsdecode(as_path(os.fspath(value)))


def as_list(value: object) -> list[object]:
    """One record or mapping stands for a list of one."""
    if isinstance(value, Record | Mapping):
        return [value]
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        refuse(value, "a list")
    return list(value)


def as_named(value: object) -> list[object]:
    return [{"name": x} if isinstance(x, str) else x for x in as_list(value)]


def as_texts(value: object) -> list[str] | None:
    """None for an array of numbers."""
    if hasattr(value, "__array__") and np.asarray(value).dtype.kind in "fi":
        return None
    return list(map(str, as_list(value)))


def as_lists(value: object) -> dict[object, object]:
    return {key: [x] if isinstance(x, str) else x for key, x in as_dict(value).items()}


def has_text_keys(value: Mapping[object, object]) -> bool:
    return any(isinstance(key, str) for key in value)


def as_dict(value: object) -> dict[object, object]:
    if not isinstance(value, Mapping):
        refuse(value, "a dict")
    return dict(value)


def is_tensor(value: object) -> bool:
    """Whether it is PyTorch's, which is not imported for that."""
    return hasattr(type(value), "requires_grad") and isinstance(
        value, getattr(sys.modules.get("torch"), "Tensor", ())
    )


def refuse_gradient(value: Any) -> None:  # noqa: ANN401
    """For a function whose result a loss might be made of, which would then learn nothing."""
    if type(value) in (list, tuple) and value and is_tensor(value[0]):
        for item in value:
            refuse_gradient(item)
    if is_tensor(value) and value.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise ValueError(
            "requires a gradient, which the result would not carry: pass its .detach(), or for a "
            "loss use yawbox.torch.iou_loss"
        )


def as_array(value: Any, with_text: bool = False) -> npt.NDArray[Any]:  # noqa: ANN401
    """An array of numbers, with no copy if the value has memory to share."""
    if type(value) is np.ndarray:
        array = value
    elif is_tensor(value):
        if value.device.type != "cpu":
            raise ValueError(f"is on {value.device}, but yawbox runs on the CPU: pass its .cpu()")
        is_bfloat = value.dtype == sys.modules["torch"].bfloat16
        array = (value.float() if is_bfloat else value).detach().numpy()
    elif type(value) in (list, tuple) and value and is_tensor(value[0]):
        array = np.stack([as_array(item) for item in value])
    elif isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise ValueError("has masked values: fill them, or drop their rows")
    else:
        try:
            if not hasattr(value, "__array__") and hasattr(value, "__dlpack__"):
                value = np.from_dlpack(value)
            array = np.asarray(value)
        except (BufferError, RuntimeError) as error:
            raise ValueError(f"cannot be read: {error}") from error
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.name == "bfloat16":  # as JAX has it
        return array.astype(np.float32)
    # A pandas row holds objects if its table has a column of text, and so does that column.
    plain = np.array(array.tolist()) if array.dtype.kind in "OT" else array
    if plain.dtype.kind in "biuf":
        return plain
    if with_text and plain.dtype.kind == "M":
        return plain
    if with_text and plain.dtype.kind in "SU":
        return plain.astype(str)
    if array.ndim == 0:
        refuse(value, "an array of numbers")
    raise ValueError(f"must hold real numbers, but has the dtype {array.dtype}")


def column_names(value: Any) -> list[str]:  # noqa: ANN401
    """Of a DataFrame, one of its rows or a named tuple. Empty if they are only numbered."""
    names: Any = getattr(value, "columns", getattr(value, "_fields", getattr(value, "index", ())))
    if callable(names):
        return []
    texts = [str(name[-1] or name[0] if isinstance(name, tuple) else name) for name in names]
    return [] if all(map(str.isdecimal, texts)) else texts


def as_items(value: Any, content: str, is_smooth: bool = False) -> npt.NDArray[Any]:  # noqa: ANN401
    """`content` is the name of a `Content` in C++."""
    if is_smooth:
        refuse_gradient(value)
    if content in ("corners", "projection"):
        return as_matrices(value, (8, 3) if content == "corners" else (3, 4))
    if type(value) is np.ndarray or is_tensor(value):
        return as_array(value)
    is_list = type(value) in (list, tuple)
    is_plain = is_list and value and type(value[0]) in (float, int, list, np.ndarray)
    if content == "other" or (is_plain and content != "moving_box"):
        return as_array(value)
    # An empty list may be of boxes that stand.
    if content == "moving_box" and holds_tracks(value) and not (is_list and not value):
        return rows_of_tracks(value)
    if is_list and value and (names := column_names(value[0])):
        if hasattr(value[0], "_fields") and all(type(row) is type(value[0]) for row in value):
            return _by_name(list(zip(*value, strict=True)), names, content)
        return np.stack([as_items(item, content) for item in value])
    if hasattr(value, "gravity_center"):
        raise ValueError(
            "is mmdetection3d's, with z at the bottom: for LiDAR boxes, pass "
            "yawbox.from_bottom_centred(boxes.tensor)"
        )
    names = [] if is_list else column_names(value)
    is_table = hasattr(value, "columns")
    is_matrix = content == "pose" and (is_table or len(names) >= 12) and not _has_yaw(names)
    if not names or is_matrix:
        return as_array(value)
    if is_table:
        return _by_name(_Columns(value), names, content)
    cells = list(value)
    return as_array(cells) if np.ndim(cells[0]) > 0 else _by_name(cells, names, content)


class _Columns:
    """A table's columns by position, fetched only if they are wanted."""

    def __init__(self, table: Any) -> None:  # noqa: ANN401
        self._table, self._keys = table, list(table.columns)

    def __getitem__(self, place: int) -> object:
        column = self._table[self._keys[place]]
        # NumPy would first look for other protocols, which pandas is slow to deny.
        is_foreign = not isinstance(column, np.ndarray) and hasattr(column, "__array__")
        return column.__array__() if is_foreign else column


def _by_name(values: Any, names: list[str], content: str) -> npt.NDArray[Any]:  # noqa: ANN401
    from ._columns import by_name  # it needs the finished module

    return by_name(values, tuple(names), content)


def _has_yaw(names: list[str]) -> bool:
    from ._columns import has_yaw

    return has_yaw(tuple(names))


def as_matrices(value: object, shape: tuple[int, int]) -> npt.NDArray[Any]:
    array = as_array(value)
    if shape == (8, 3) and array.shape[-2:] == (3, 8):  # corners, as nuscenes-devkit has them
        return array.swapaxes(-1, -2)
    if array.shape[-2:] != shape and array.shape != (0,):
        raise ValueError(f"must have a shape that ends in {shape}, but has {array.shape}")
    return array


def holds_tracks(value: object) -> bool:
    if isinstance(value, list | tuple):
        return not value or holds_tracks(value[0])
    names = ("box", "velocity")
    return all(n in value if isinstance(value, Mapping) else hasattr(value, n) for n in names)


def rows_of_tracks(tracks: Any) -> npt.NDArray[Any]:  # noqa: ANN401
    if not holds_tracks(tracks):
        raise ValueError("every track must have a box and a velocity")
    if isinstance(tracks, list | tuple):
        parts = [rows_of_tracks(item) for item in tracks]
        if len({part.shape for part in parts}) > 1:
            raise ValueError("every prediction must have the same tracks")
        return np.stack(parts, axis=-2) if parts else np.empty((0, 9))
    read = tracks.get if isinstance(tracks, Mapping) else lambda name: getattr(tracks, name)
    box, velocity = as_array(read("box")), as_array(read("velocity"))
    rows = np.concatenate([box[..., :7], velocity[..., :2]], axis=-1)
    if rows.shape[-1] != 9:
        raise ValueError("a track must have a box of 7 numbers and a velocity of 2")
    return rows


def as_exactly(array: npt.NDArray[Any], letter: str) -> npt.NDArray[Any]:
    """The same values in a type that may not hold them."""
    with np.errstate(all="ignore"):
        result = array.astype(letter)
    changed = result != array
    if result.dtype.kind == "f":
        changed &= array == array
    if changed.any():
        advice = "; to round it, use .astype(numpy.float32)" if letter == "f" else ""
        raise ValueError(f"{array[changed][0]} does not fit {result.dtype}{advice}")
    return result


def empty_reals(dtype: npt.DTypeLike) -> npt.NDArray[Any]:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"must be float32 or float64, but is {np.dtype(dtype)}")
    return np.empty(0, dtype)


def broadcast_rows(function: str, a: object, b: object) -> Sequence[npt.NDArray[Any]]:
    if type(a) is np.ndarray and type(b) is np.ndarray and a.shape[:-1] == b.shape[:-1]:
        if a.dtype.kind == b.dtype.kind == "f":
            return a, b
    try:
        arrays = [as_items(value, "box", is_smooth=True) for value in (a, b)]
        if len({array.shape[:-1] for array in arrays}) == 1:
            return arrays
        lead = np.broadcast_shapes(*(array.shape[:-1] for array in arrays))
    except ValueError as error:
        raise ValueError(f"{function}: {error}") from None
    return [np.broadcast_to(array, lead + array.shape[-1:]) for array in arrays]


def as_float32_settings(value: object) -> npt.NDArray[np.float32]:
    array = as_array(value)
    with np.errstate(over="ignore"):
        result = array.astype(np.float32)
    if (np.isinf(result) & np.isfinite(array)).any():
        raise ValueError("does not fit float32")
    return result


@dataclasses.dataclass
class Signature:
    """What `def` is given in C++. There is one of `parameters` for each of the C++ function's."""

    owner: str
    name: str
    marker: str  # "property", "constant", "broadcast", "batches" or empty
    words: list[str]

    @classmethod
    def parse(cls, text: str) -> "Signature":
        head, _, tail = text.partition("(")
        marker, _, head = head.rpartition(" ")
        owner, _, name = head.rpartition(".")
        words = tail[:-1].split(", ") if tail != ")" else []
        return cls(owner, name, marker, words)

    @property
    def parameters(self) -> list[str]:
        words = self.words[1:] if self.name == "__init__" else self.words
        return [word.partition("=")[0] for word in words if word != "*"]


def argument_error(text: str, index: int, path: str, cause: Exception) -> ValueError:
    signature = Signature.parse(text)
    parameter = [*signature.parameters, "workspace"][index]
    if parameter.startswith("**") or (parameter == "self" and path):
        parameter, path = "", path[1:]
    name = signature.owner if signature.name.startswith("__") else signature.name.lstrip("_")
    return ValueError(f"{name}: {parameter}{path}: {cause}")


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)  # at the line that called the module


def as_keyword(option: str, value: str) -> str:
    """An option that a message mentions, as an argument in Python."""
    if option == "columns" and value:
        columns: dict[str, str | list[str]] = {}
        for choice in value.split(","):
            ours, _, theirs = choice.partition("=")
            sources = theirs.split("+") if theirs else []
            columns[ours] = theirs if len(sources) == 1 else sources
        return f"columns={columns}"
    if not value:
        return f"`{option}`"
    is_number = value.replace(".", "", 1).isdecimal()
    return f"{option}={value if is_number else repr(value)}"
