"""Runs one test file with pytest and a listener. src/judge/entries.rs describes the lines that the listener writes.

It is started as `harness.py FILE`, or without arguments to print pytest's version.
"""

from __future__ import annotations

import importlib.util
import os
import sys
import traceback
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

# Debian's pytest is plain Python, so it also serves a python3 that was installed in another way.
if importlib.util.find_spec("pytest") is None:
    sys.path.append("/usr/lib/python3/dist-packages")

import pytest
from grader_imports import Imports

SEPARATOR = "\x1f"
LONGEST_FIELD = 4000


class Listener:
    """A pytest plugin that tells when each test starts, and how it ended."""

    def __init__(self, orders: list[str], imports: Imports) -> None:
        self.seal = orders[0]
        self.passed_over = tuple(order[1:] for order in orders[1:] if order.startswith("-"))
        self.imports = imports
        # A test may capture or close standard error, may patch `os`, and may fork.
        self.channel, self.write, self.getpid, self.process = os.dup(2), os.write, os.getpid, os.getpid()
        self.keys: dict[str, str] = {}
        self.functions: dict[str, Any] = {}
        self.places: Counter[str] = Counter()
        self.reports: list[pytest.TestReport] = []
        self.blame = ""

    def tell(self, *fields: object) -> None:
        texts = (("" if field is None else str(field)) for field in fields)
        half = LONGEST_FIELD // 2
        cut = (text if len(text) <= LONGEST_FIELD else f"{text[:half]}\n…\n{text[-half:]}" for text in texts)
        line = "\t".join(text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t") for text in cut)
        if self.getpid() == self.process:
            self.write(self.channel, f"{self.seal}{line}\n".encode(errors="replace"))

    def key_of(self, nodeid: str) -> str:
        """A test's parameters may come from the student's code, so only their place counts."""
        if nodeid not in self.keys:
            method = nodeid.partition("::")[2].partition("[")[0].replace("::", SEPARATOR)
            self.keys[nodeid] = f"{method}{SEPARATOR}{self.places[method]}{SEPARATOR}"
            self.places[method] += 1
        return self.keys[nodeid]

    def not_loaded(self, error: BaseException, text: str | None = None) -> None:
        text = text or "".join(traceback.format_exception(type(error), error, error.__traceback__, limit=-2))
        self.tell("end", "", "unloaded!" if self.imports.ran_at_import(error) else "unloaded", None, text)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo:
            self.not_loaded(outcome.excinfo[1].__cause__ or outcome.excinfo[1])

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.not_loaded(excinfo.value)

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: Any) -> None:
        if call.excinfo and isinstance(report, pytest.CollectReport):
            # The frames before the test file's are those of pytest and of Python's importer.
            start = report.longreprtext.find(f"\n{report.nodeid}:")
            self.not_loaded(call.excinfo.value, report.longreprtext[start + 1 :])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self.tell("end", "", "skipped", None, report.longreprtext)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        for item in items:
            self.key_of(item.nodeid)
            self.functions[item.nodeid] = getattr(item, "function", None)
        yield
        items[:] = [item for item in items if not self.key_of(item.nodeid).startswith(self.passed_over)]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.reports, self.blame = [], ""
        function = self.functions.get(nodeid)
        # The decorators of gradescope-utils leave a test's points, and the score that it gives, on its function.
        getattr(function, "__dict__", {}).pop("__score__", None)
        method, bracket, parameters = nodeid.partition("::")[2].partition("[")
        owner, _, name = method.rpartition("::")
        weight = getattr(function, "__weight__", None)
        self.tell("start", self.key_of(nodeid), owner.replace("::", "."), name + bracket + parameters, weight)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[Any]) -> Generator[None, Any, None]:
        if call.excinfo:
            # The time that pytest takes to explain a failure is not the test's.
            self.tell("enter", self.key_of(item.nodeid))
        yield
        if call.excinfo and self.imports.ran_at_import(call.excinfo.value):
            self.blame = "!"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        problems = [report for report in self.reports if not report.passed]
        has_run = any(report.when == "call" for report in self.reports)
        is_failed = any(report.failed for report in problems)
        status = "failed" if is_failed else "skipped" if problems or not has_run else "passed"
        if problems:
            self.write(self.channel, self.reports[-1].capstderr[-LONGEST_FIELD:].encode(errors="replace"))
        score = getattr(self.functions.get(nodeid), "__score__", None)
        text = "\n".join(report.longreprtext for report in problems[:3])
        self.tell("end", self.key_of(nodeid), status + self.blame, score, text)


def main(test_file: str) -> None:
    orders = Path(".seal").read_text(encoding="utf-8").split("\n")
    Path(".seal").unlink()
    listener = Listener(orders, Imports())
    sys.argv[1:] = []
    # pytest takes this file last, and would otherwise search for settings in the folders above.
    settings = Path("setup.cfg")
    if not settings.exists() or b"[tool:pytest]" not in settings.read_bytes():
        with settings.open("a") as file:
            file.write("\n[tool:pytest]\n")
    status = pytest.main(["--tb=short", "--color=no", test_file], plugins=[listener])
    if status not in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR):
        listener.tell("done")
    # A test may have left threads behind.
    os._exit(status)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(pytest.__version__)
    else:
        main(sys.argv[1])
