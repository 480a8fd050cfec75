"""Writes the module's functions and classes, and their stubs, from what the bindings declare.

Usage: generate.py CORE_MODULE API.py API.pyi
"""

import importlib
import re
import sys
import textwrap
import types
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

HEADER = """\
# Generated from the bindings.
from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from math import inf, nan, pi
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from . import _batches, _support
from ._support import ArrayLike, Fields, Integers, Mask, Reals, Texts, Tracks
"""


@dataclass
class Instance:
    """Stands in for a record among the defaults, since its class is yet to be written."""

    name: str
    values: tuple[object, ...]


@dataclass
class Field:
    name: str
    takes: str
    holds: str
    default: object  # `...` if there is none


def source_of(value: object, as_array: bool = False) -> str:
    if isinstance(value, Instance):
        return f"{value.name}({', '.join(source_of(x, as_array) for x in value.values)})"
    if isinstance(value, np.ndarray):
        items = [source_of(x) for x in value.tolist()]
        if as_array:
            return f"np.array([{', '.join(items)}], np.{value.dtype})"
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    if isinstance(value, list):
        return f"[{', '.join(source_of(x, as_array) for x in value)}]"
    if isinstance(value, float) and len(repr(value)) > 15 and float(np.float32(value)) == value:
        return str(np.float32(value))  # 0.1F, without the digits that widening it adds
    return repr(value)


def docstring(doc: str) -> list[str]:
    paragraphs = [textwrap.fill(paragraph, 88) for paragraph in doc.split("\n\n")]
    return ('"""' + "\n\n".join(paragraphs) + '"""').splitlines() if doc else []


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}".rstrip() for line in lines]


class Writer:
    def __init__(self, core: Any, support: Any, is_stub: bool) -> None:  # noqa: ANN401
        functions, self.classes = core.describe()
        self.functions = [(support.Signature.parse(text), *rest) for text, *rest in functions]
        self.is_stub = is_stub
        for signature, *_ in self.functions:
            if signature.owner:  # a C++ namespace becomes a class of static methods
                self.classes.setdefault(signature.owner, ("",))

    def fields(self, name: str) -> list[Field]:
        _, names, annotations, defaults = self.classes[name]
        rows = zip(names.split(", "), annotations, defaults or [...] * len(names), strict=False)
        return [Field(field, takes, holds, default) for field, (takes, holds), default in rows]

    def parameter(self, field: Field) -> str:
        default = "" if field.default is ... else f" = {source_of(field.default)}"
        return f"{field.name}: {field.takes}{default}"

    def function(self, signature: Any, doc: str, annotations: list[str]) -> list[str]:  # noqa: ANN401
        *takes, result = annotations
        words = list(signature.words)
        if len(takes) > len(signature.parameters):
            words += ["*", "workspace=None"]
            takes[-1] += " | None"
        declared, passed = [], []
        for word in words:
            name, _, default = word.partition("=")
            if name.startswith("*") and "*" not in declared:
                declared.append("*")
            if name.startswith("**"):
                fields = self.fields(takes.pop(0).removesuffix(" | Fields"))
                declared += map(self.parameter, fields)
                passed.append(f"({', '.join(field.name for field in fields)},)")
            elif name == "self":
                declared.append(name)
                if signature.name != "__init__":
                    passed.append(name)
                    takes.pop(0)
            elif name != "*":
                declared.append(f"{name}: {takes.pop(0)}{default and ' = ' + default}")
                passed.append(name)

        if signature.marker == "broadcast":
            passed[:2] = [f"*_support.broadcast_rows('{signature.name}', {passed[0]}, {passed[1]})"]
        target = f"{signature.owner}_{signature.name}" if signature.owner else signature.name
        call = f"_core.{target}({', '.join(passed)})"
        if signature.marker == "constant":
            return [f"{signature.name}: {result}" + ("" if self.is_stub else f" = {call}")]
        body = f"return {call}"
        if signature.marker == "batches":
            both = "preds, target, class_names"
            body = f"{both} = _batches.prepare('{signature.name}', {both}); {body}"
        if signature.name == "__init__":
            result, body = "None", f"self._native = {call}._native"
        if signature.name == "__post_init__":
            result, body = "None", f"self._assign({call})"
        lines = ["@property"] if signature.marker == "property" else []
        if signature.owner and "self" not in words:
            lines.append("@staticmethod")
        lines.append(f"def {signature.name}({', '.join(declared)}) -> {result}:")
        return lines + indented([*docstring(doc), "..." if self.is_stub else body])

    def attributes(self, name: str) -> Iterator[str]:
        fields = self.fields(name)
        for field in fields:
            declaration = f"{field.name}: {field.holds}"
            default = source_of(field.default, as_array=True)
            if self.is_stub or field.default is ...:
                yield declaration
            elif isinstance(field.default, Instance | np.ndarray | list | dict):
                yield f"{declaration} = dataclasses.field(default_factory=lambda: {default})"
            else:
                yield f"{declaration} = {default}"
        if self.is_stub:
            yield f"def __init__(self, {', '.join(map(self.parameter, fields))}) -> None: ..."

    def class_(self, name: str) -> list[str]:
        doc, *is_record = self.classes[name]
        if is_record:
            settings = "init=False" if self.is_stub else "slots=True"
            head = [f"@dataclasses.dataclass(eq=False, {settings})"]
            head.append(f"class {name}(_support.Record):")
            body = [*docstring(doc), *self.attributes(name)]
        else:
            head, body = [f"class {name}(_support.Native):"], docstring(doc)
        for signature, *rest in self.functions:
            if signature.owner == name:
                body += ["", *self.function(signature, *rest)]
        return head + indented(body)

    def module(self) -> str:
        functions = {f[0].name: self.function(*f) for f in self.functions if not f[0].owner}
        classes = {name: self.class_(name) for name in self.classes}

        # A struct that is only ever spread into keywords needs no class.
        used = {signature.owner for signature, *_ in self.functions if signature.owner}
        pending = [*functions.values(), *(classes[name] for name in used)]
        while pending:
            found = classes.keys() & re.findall(r"\w+", "\n".join(pending.pop()))
            pending += [classes[name] for name in found - used]
            used |= found
        classes = {name: lines for name, lines in classes.items() if name in used}

        public = [name for name in [*classes, *functions] if not name.startswith("_")]
        parts = [
            HEADER + ("" if self.is_stub else "from . import _core\n") + f"\n__all__ = {public}"
        ]
        parts += ["\n".join(lines) for lines in classes.values()]
        if not self.is_stub:
            parts.append(f"_support.classes.update({', '.join(f'{x}={x}' for x in classes)})")
        parts += ["\n".join(lines) for lines in functions.values()]
        return "\n\n\n".join(parts) + "\n"


def main() -> None:
    core_file, module_file, stub_file = map(Path, sys.argv[1:])
    package = sys.modules["yawbox"] = types.ModuleType("yawbox")
    package.__path__ = [str(Path(__file__).parent / "yawbox"), str(core_file.resolve().parent)]
    support: Any = importlib.import_module("yawbox._support")
    support.stand_in = Instance
    core = importlib.import_module("yawbox._core")
    module_file.write_text(Writer(core, support, is_stub=False).module(), encoding="utf-8")
    stub_file.write_text(Writer(core, support, is_stub=True).module(), encoding="utf-8")


if __name__ == "__main__":
    main()
