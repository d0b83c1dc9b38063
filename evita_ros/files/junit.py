"""JUnit XML, as CI servers read it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from evita_ros.files.sealed_files import JUNIT
from evita_ros.files.whole_file import followed, write_whole
from evita_ros.files.xml_tree import add, document
from evita_ros.local_paths import without_folders
from evita_ros.printable import one_line

Result: TypeAlias = Literal["passed", "failure", "error", "skipped"]


class Case(NamedTuple):
    """A `failure` is the subject's, and an `error` the set-up's. `section` extends its class."""

    name: str
    result: Result
    message: str = ""
    details: str = ""
    section: str = ""


def write_junit(path: Path, suite: str, cases: Sequence[Case], seconds: float) -> None:
    from lxml import etree  # here, as most commands write no XML

    counts = Counter(case.result for case in cases)
    totals = {
        "name": suite,
        "tests": len(cases),
        "failures": counts["failure"],
        "errors": counts["error"],
        "time": f"{seconds:.3f}",
    }
    root = etree.Element("testsuites", name="evita")
    parent = add(root, "testsuite", **totals, skipped=counts["skipped"])
    for name, result, *texts, section in cases:
        message, details = without_folders(texts)
        classname = f"{suite}.{section}" if section else suite
        case = add(parent, "testcase", classname=classname, name=without_folders(name))
        if result == "passed":
            add(case, "system-out").text = one_line(message)
        else:
            add(case, result, message=message).text = "\n".join(map(one_line, details.splitlines()))
    JUNIT.write(followed(path), document(root))


def copy_junit(source: Path, path: Path) -> None:
    write_whole(followed(path), source.read_bytes(), JUNIT.is_own)
