"""Starts a script so that its imports work as they did in its author's editor.

Usage: launcher.py SCRIPT [ARGUMENT...], with this file at the top of the program's folder.
Apart from the script's own package, whatever Python would find without this help is still found first.
"""

import sys

# Python put this file's folder first, where a student's module could take the place of those that are imported here.
# They are few, since each of them then hides a student's module of its name.
TOP = sys.path.pop(0)

import os
from importlib.machinery import ModuleSpec, SourceFileLoader
from unicodedata import normalize


def fold(name: str) -> str:
    return normalize("NFKC", name).lower()


class LooseFinder:
    """Finds a module whose file differs from the import only in letter case or Unicode form."""

    @staticmethod
    def find_spec(name: str, path: "list[str] | None", _target: object = None) -> "ModuleSpec | None":
        wanted = fold(name.rpartition(".")[2])
        for folder in path or sys.path:
            if not (os.path.abspath(folder) + os.sep).startswith(TOP + os.sep) or not os.path.isdir(folder):
                continue
            fitting = [entry for entry in os.listdir(folder) if fold(entry) in (wanted, wanted + ".py")]
            if len(fitting) != 1:
                continue
            place = os.path.join(folder, fitting[0])
            source = os.path.join(place, "__init__.py") if os.path.isdir(place) else place
            spec = ModuleSpec(name, None)
            if source.endswith(".py") and os.path.isfile(source):
                spec = ModuleSpec(name, SourceFileLoader(name, source), origin=source)
                spec.has_location = True
            if os.path.isdir(place):
                spec.submodule_search_locations = [place]
            if spec.loader or os.path.isdir(place):
                return spec
        return None


def uses_own_package(text: bytes, package: str) -> bool:
    """Whether the script imports from the package that it lies in, which then outranks a standard one of its name."""
    modules = [os.path.splitext(entry)[0] for entry in os.listdir(os.path.join(TOP, package))]
    starts = ("from .", *(f"{word} {package}.{module}" for word in ("from", "import") for module in modules))
    return any(line.lstrip().startswith(starts) for line in text.decode(errors="replace").splitlines())


def prepare(script: str, text: bytes) -> str:
    """Sets the path as Python would, adds the folders that editors take for roots, and returns the script's package."""
    folder = os.path.dirname(os.path.realpath(script))
    parts = os.path.relpath(folder, TOP).split(os.sep) if folder != TOP else []
    above = [os.path.join(TOP, *parts[:depth]) for depth in reversed(range(len(parts)))]
    sys.path.insert(0, folder)
    if parts and uses_own_package(text, parts[0]):
        sys.path.insert(1, TOP)
    sys.path += [*above, os.path.join(TOP, "src")]
    sys.meta_path.append(LooseFinder)  # type: ignore[arg-type]
    return ".".join(parts)


sys.argv.pop(0)
with open(sys.argv[0], "rb") as file:
    TEXT = file.read()
MAIN = type(sys)("__main__")
MAIN.__file__ = os.path.abspath(sys.argv[0])
MAIN.__package__ = prepare(sys.argv[0], TEXT)
# The finder needs this module's names after the script has taken its place.
sys.modules["grader launcher"], sys.modules["__main__"] = sys.modules["__main__"], MAIN
exec(compile(TEXT, MAIN.__file__, "exec", dont_inherit=True), vars(MAIN))  # noqa: S102
