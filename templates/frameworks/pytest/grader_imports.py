"""Decides whose module an import gets, where the student, the course and Python have modules of one name.

The course's code gets the student's for what the reference defines, and never otherwise. The student's code gets the
student's own.
"""

from __future__ import annotations

import builtins
import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

# Python loads these before it looks in any folder, so no file of a student's can stand in for them anywhere.
LOADED_AT_START = "__main__ abc codecs encodings importlib io os site stat"
# A module of the student's that has another's name lies in this folder, and is imported from this package.
OWN_FOLDER, OWN_PACKAGE = ".own", "student's"


def top_name(path: str) -> str:
    return path.partition("/")[0].partition(".")[0]


class Imports:
    """Making one puts the current folder on the path, and starts to watch imports."""

    def __init__(self) -> None:
        lines = [line.partition(" ") for line in Path(".grader-manifest").read_text(encoding="utf-8").splitlines()]
        course, expected, self.needs = (
            [name for kind, _, name in lines if kind == wanted] for wanted in ("course", "expected", "needs")
        )
        self.folder = f"{Path.cwd()}/"
        self.course_files = {self.folder + path for path in course}
        # pytest loads these late, and no file of the student's may take their place.
        for name in ("pdb", "unittest"):
            importlib.import_module(name)
        del sys.path[0]

        fixed = {*sys.builtin_module_names, *LOADED_AT_START.split(), "pdb", "pytest", "unittest"}
        wanted = {top_name(path) for path in expected if path.endswith(".py")} - fixed
        files = [*map(str, Path().glob("*.py")), *(str(path.parent) for path in Path().glob("*/__init__.py"))]
        own = {top_name(path): path for path in files if top_name(path) not in map(top_name, course)}
        given = {Path(path).stem for path in course if path.endswith(".py")}
        self.lacking = {name for name in wanted if name not in own and not Path(name).is_dir() and is_library(name)}
        for name, path in own.items():
            if name in wanted:
                sys.modules.pop(name, None)
            elif name in given or is_library(name):
                os.renames(path, f"{OWN_FOLDER}/{path}")
        self.private = {top_name(path.name) for path in Path().glob(f"{OWN_FOLDER}/*")} - fixed
        sys.modules[OWN_PACKAGE] = ModuleType(OWN_PACKAGE)
        sys.modules[OWN_PACKAGE].__path__ = [self.folder + OWN_FOLDER]

        sys.path.insert(0, str(Path.cwd()))
        self.plain_import, self.plain_import_module = builtins.__import__, importlib.import_module
        if self.lacking or self.private or self.needs:
            builtins.__import__ = self.import_statement
            importlib.import_module = self.import_module

    def is_students(self, file: object) -> bool:
        return isinstance(file, str) and file.startswith(self.folder) and file not in self.course_files

    def full_name(self, name: str, importer: Mapping[str, object]) -> str:
        __tracebackhide__ = True
        top, file = name.partition(".")[0], importer.get("__file__")
        if top in self.lacking and file in self.course_files:
            raise ModuleNotFoundError(f"No module named {top!r}", name=top)
        return f"{OWN_PACKAGE}.{name}" if top in self.private and self.is_students(file) else name

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        __tracebackhide__ = True
        return self.plain_import_module(self.full_name(name, sys._getframe(1).f_globals), package)

    def import_statement(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        __tracebackhide__ = True
        full_name = name if level else self.full_name(name, globals or {})
        module = self.plain_import(full_name, globals, locals, fromlist or (), level)
        if fromlist and "*" in fromlist and isinstance(globals, dict) and globals.get("__file__") in self.course_files:
            # Without the student's `sum`, a test that imports with a star would test Python's.
            for owner, _, defined in (need.rpartition(".") for need in self.needs):
                is_lacking = owner == name.rpartition(".")[2] and not hasattr(module, defined)
                if is_lacking and (hasattr(builtins, defined) or defined in globals):
                    globals[defined] = missing(defined)
        return module if fromlist or full_name == name else sys.modules[f"{OWN_PACKAGE}.{name.partition('.')[0]}"]

    def ran_at_import(self, error: BaseException) -> bool:
        """Whether the error came from a program that the student's module starts as it is imported."""
        frames = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
        own = [code.co_name for code in frames if self.is_students(code.co_filename)]
        is_a_programs = isinstance(error, (SystemExit, EOFError, OSError)) or own[-1:] != ["<module>"]
        return "<module>" in own and is_a_programs


def is_library(name: str) -> bool:
    return name.isidentifier() and (name in sys.modules or importlib.util.find_spec(name) is not None)


def missing(name: str) -> Callable[..., Any]:
    def fail(*_arguments: object, **_keys: object) -> Any:
        __tracebackhide__ = True
        raise NameError(f"name {name!r} is not defined")

    return fail
