"""Lists or runs pytest tests.

It is started as `harness.py FILE REPORT [ID]`. Without an id it lists the tests of FILE in REPORT. With one it runs that
test, and adds the seal to the report if the test passed. Without arguments it prints pytest's version.
"""

from __future__ import annotations

import importlib
import importlib.util
import re
import sys
import zlib
from pathlib import Path
from xml.etree import ElementTree

# Debian's pytest is plain Python, so it also serves a python3 that was installed in another way.
if importlib.util.find_spec("pytest") is None:
    sys.path.append("/usr/lib/python3/dist-packages")

import pytest

NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

# Python loads these before it looks in any folder, so no file of a student's can stand in for them anywhere.
LOADED_AT_START = "__main__ abc codecs encodings importlib io os site stat"


def path_of(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[2]


def by_function(items: list[pytest.Item]) -> dict[str, list[pytest.Item]]:
    """The tests that each function's parameters make."""
    functions: dict[str, list[pytest.Item]] = {}
    for item in items:
        functions.setdefault(path_of(item).partition("[")[0], []).append(item)
    return functions


def fingerprint(variants: list[pytest.Item]) -> str:
    return str(zlib.crc32(ascii(sorted(map(path_of, variants))).encode()))


def find(wanted: str, items: list[pytest.Item]) -> list[pytest.Item]:
    """A test is found by its name, or by its place where the student's code has changed the parameters in the names."""
    place, count, mark, path = wanted.split(" ", 3)
    variants = by_function(items).get(path.partition("[")[0], [])
    if len(variants) == int(count) and fingerprint(variants) != mark:
        return [variants[int(place)]]
    return [item for item in variants if path_of(item) == path]


class Recorder:
    """A pytest plugin that keeps one test, or none, and records what becomes of it."""

    def __init__(self, wanted: str | None) -> None:
        self.wanted = wanted
        self.folder = f"{Path.cwd()}/"
        self.suite = ElementTree.Element("testsuite")
        self.has_run = False
        self.has_problem = False

    def add_problem(self, kind: str, text: str, **attributes: str) -> None:
        self.has_problem = True
        case = ElementTree.SubElement(self.suite, "testcase")
        ElementTree.SubElement(case, kind, attributes).text = NOT_IN_XML.sub("?", text.replace(self.folder, ""))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            # The frames before the test file's are those of pytest and of Python's importer.
            start = report.longreprtext.find(f"\n{report.nodeid}:")
            self.add_problem("error", report.longreprtext[start + 1 :], type="build")
        elif report.skipped:
            self.add_problem("skipped", report.longreprtext)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.wanted is not None:
            items[:] = find(self.wanted, items)
            if not items and not self.has_problem:
                self.add_problem("failure", "With this code, the test file does not make this test.")
            return
        for variants in by_function(items).values():
            mark = fingerprint(variants)
            for place, item in enumerate(variants):
                owner = path_of(item)[: -len(item.name)].rstrip(":").replace("::", ".")
                test_id = f"{place} {len(variants)} {mark} {path_of(item)}"
                ElementTree.SubElement(self.suite, "testcase", classname=owner, name=item.name, id=test_id)
        items.clear()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self.add_problem("failure" if report.failed else "skipped", report.longreprtext)
        self.has_run |= report.when == "call"


def forget_namesakes() -> None:
    """Lets `import array` find the student's array.py, although pytest has loaded the standard module of that name."""
    own = {path.stem for path in Path().glob("*.py")} & (sys.modules.keys() - {"pdb", "pytest", "unittest"})
    for name in own - set(sys.builtin_module_names) - set(LOADED_AT_START.split()):
        statement = re.compile(rf"^\s*(from\s+{name}\s+import|import\s+{name}\b)".encode(), re.MULTILINE)
        if any(statement.search(path.read_bytes()) for path in Path().rglob("*.py")):
            del sys.modules[name]


def main(test_file: str, report_name: str, wanted: str | None = None) -> int:
    seal = Path(".seal").read_text()
    Path(".seal").unlink()
    report = Path(report_name).resolve()
    # These are loaded before the student's folder is searched, so that no file in it can take their place.
    for module in ["pdb", "unittest"]:
        importlib.import_module(module)
    sys.path[0] = str(Path.cwd())
    forget_namesakes()
    sys.argv[1:] = []
    # It ends pytest's search for settings, which would go on through the folders above.
    Path("pytest.ini").touch()

    recorder = Recorder(wanted)
    options = ["--capture=no", "--tb=short", "--color=no", "-p", "no:cacheprovider"]
    status = pytest.main([*options, test_file], plugins=[recorder])
    has_passed = status == 0 and recorder.has_run and not recorder.has_problem
    text = ElementTree.tostring(recorder.suite, encoding="unicode")
    report.write_text(text + (f"<!-- {seal} -->" if has_passed else ""), encoding="utf-8")
    return 0 if has_passed or wanted is None else 1


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(pytest.__version__)
    else:
        sys.exit(main(*sys.argv[1:]))
