"""Starts a script so that its imports work as they did in its author's editor.

Usage: launcher.py SCRIPT [ARGUMENT...], with this file at the top of the program's folder.
Whatever Python would find without this help is still found first.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

# A student's module may have any name, so nothing more is imported once their folder is on the path.
TOP = sys.path.pop(0)

import importlib.util  # noqa: E402
from unicodedata import normalize  # noqa: E402


def fold(name: str) -> str:
    return normalize("NFKC", name).lower()


class LooseFinder:
    """Finds a module whose file differs from the import only in letter case or Unicode form."""

    @staticmethod
    def find_spec(name: str, path: list[str] | None, _target: object = None) -> ModuleSpec | None:
        wanted = fold(name.rpartition(".")[2])
        for folder in path or sys.path:
            if not (os.path.abspath(folder) + os.sep).startswith(TOP + os.sep) or not os.path.isdir(folder):
                continue
            fitting = [entry for entry in os.listdir(folder) if fold(entry) in (wanted, wanted + ".py")]
            if len(fitting) != 1:
                continue
            place = os.path.join(folder, fitting[0])
            source = os.path.join(place, "__init__.py") if os.path.isdir(place) else place
            if source.endswith(".py") and os.path.isfile(source):
                return importlib.util.spec_from_file_location(name, source)
            if os.path.isdir(place):
                package = ModuleSpec(name, None, is_package=True)
                package.submodule_search_locations = [place]
                return package
        return None


def prepare(script: str) -> ModuleType:
    """Sets up the path as Python does for `script`, and adds the folders that editors take for roots."""
    folder = os.path.dirname(os.path.realpath(script))
    parts = os.path.relpath(folder, TOP).split(os.sep) if folder != TOP else []
    above = [os.path.join(TOP, *parts[:depth]) for depth in reversed(range(len(parts)))]
    sys.path.insert(0, folder)
    sys.path += [*above, os.path.join(TOP, "src")]
    sys.meta_path.append(LooseFinder)  # type: ignore[arg-type]

    main = ModuleType("__main__")
    main.__file__ = os.path.abspath(script)
    main.__package__ = ".".join(parts)
    return main


sys.argv.pop(0)
MAIN = prepare(sys.argv[0])
# The finder needs this module's names after the script has taken its place.
sys.modules["grader launcher"], sys.modules["__main__"] = sys.modules["__main__"], MAIN
with open(sys.argv[0], "rb") as file:
    CODE = SourceFileLoader("__main__", sys.argv[0]).source_to_code(file.read(), os.path.abspath(sys.argv[0]))
exec(CODE, vars(MAIN))
