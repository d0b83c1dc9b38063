"""Users' classes and functions, named as `package.module:Class` or `file.py:Class`."""

import ast
import contextlib
import ctypes
import hashlib
import importlib
import importlib.machinery
import importlib.util
import linecache
import os
import re
import sys
import sysconfig
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import cast

from evita_ros.errors import InputError

FORMS = "package.module:Class or file.py:Class"
_SOURCE = re.compile(r"(?P<place>.+\.(?i:py)|[^\W\d]\w*(\.[^\W\d]\w*)*):(?P<name>[^\W\d]\w*)")
_OURS = (f"{Path(__file__).parent}{os.sep}", "<")
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_diverting = threading.RLock()
_provided: dict[str, bytes] = {}
_folders: list[str] = []
"""The users' folders that are searched for modules."""
loading = ContextVar[str | None]("loading", default=None)
"""The file or module whose top level is being run."""


def listed(value: str | Iterable[object]) -> list[str]:
    """The names in a list, in a text with commas, or in a list of such texts."""
    texts = [value] if isinstance(value, str) else map(str, value)
    return [entry.strip() for text in texts for entry in text.split(",") if entry.strip()]


def is_file_name(place: str) -> bool:
    return place.lower().endswith(".py")


def form_hint(source: str) -> str:
    """To end the refusal of a file that is named with no class."""
    return f"; add the class's name, as in {source}:MyClass" if is_file_name(source) else ""


def normalised(source: str, folder: Path | None = None) -> str:
    """With a file's absolute path, sought first in `folder`. Raises ValueError."""
    if not (match := _SOURCE.fullmatch(source.strip())):
        raise ValueError(f"expected {FORMS}{form_hint(source)}")
    if not is_file_name(match["place"]):
        return match[0]
    return f"{absolute(match['place'], folder)}:{match['name']}"


def absolute(place: str, folder: Path | None = None) -> str:
    """Of a file that is sought first in `folder`."""
    path = os.path.expanduser(place)  # noqa: PTH111 - Path's raises for ~nobody
    beside = folder / path if folder and (folder / path).exists() else path
    return os.path.abspath(beside)  # noqa: PTH100 - Path's keeps `..`


def read_files(
    sources: Iterable[str], known: Mapping[str, bytes] | None = None
) -> dict[str, bytes]:
    """The content of each file that `sources` name, unless it is `known`."""
    places = (source.rpartition(":")[0] for source in sources)
    known = known or {}
    return {at: known[at] if at in known else _content(at) for at in places if is_file_name(at)}


def imported_beside(folder: Path, content: bytes) -> dict[str, bytes]:
    """The modules and packages in `folder` that this source imports, also through each other."""
    found, waiting = dict[str, bytes](), [content]
    while waiting:
        for name in imported_names(waiting.pop()):
            for file in (*folder.glob(f"{name}.py"), *folder.glob(f"{name}/**/*.py")):
                if (key := file.relative_to(folder).as_posix()) not in found:
                    found[key] = file.read_bytes()
                    waiting.append(found[key])
    return found


def imported_names(content: bytes) -> set[str]:
    """At the top level. A folder beside a planner replaces neither Python's modules nor ours."""
    names = set[str]()
    with contextlib.suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(content)):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module)
    tops = {name.partition(".")[0] for name in names}
    return {name for name in tops if name not in sys.stdlib_module_names and name != "evita_ros"}


@contextlib.contextmanager
def provided(files: Mapping[str, bytes]) -> Iterator[None]:
    """These stand in for what is on this machine's disk, which may be nothing or a later edit."""
    before = dict(_provided)
    _provided.update(files)
    try:
        yield
    finally:
        _provided.clear()
        _provided.update(before)


@contextlib.contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Also from compiled code and child processes: standard output is for results."""
    with _diverting, contextlib.ExitStack() as undo:
        with contextlib.suppress(OSError):  # one of the two is closed
            _flush()
            kept = os.dup(1)
            undo.callback(os.close, kept)
            os.dup2(2, 1)
            undo.callback(os.dup2, kept, 1)
            undo.callback(_flush)
        undo.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield


def _flush() -> None:
    if sys.__stdout__ and not sys.__stdout__.closed:
        sys.__stdout__.flush()
    ctypes.pythonapi.fflush(None)


def load_class(source: str, *methods: str) -> type:
    """Raises InputError unless there is such a class, and it has all `methods`."""
    place, _, name = source.rpartition(":")
    module = _module_of(source)
    found = getattr(module, name, None)
    if not isinstance(found, type):
        fit = [key for key, value in vars(module).items() if not _lacks(value, methods)]
        raise InputError(
            f"{place} has no class {name}" + (f"; it has {', '.join(fit)}" if fit else "")
        )
    if lacking := _lacks(found, methods):
        raise InputError(f"{source} has no method {lacking[0]}")
    return found


def load_callable(source: str) -> Callable[..., object]:
    """A function, or the one instance of a class. Raises InputError."""
    place, _, name = source.rpartition(":")
    found = getattr(_module_of(source), name, None)
    try:
        function = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        raise InputError(f"{source} cannot be made: {described(error)}") from error
    if not callable(function):
        raise InputError(f"{place} has no function {name}, nor such a class with __call__")
    return cast(Callable[..., object], function)


def _module_of(source: str) -> ModuleType:
    place = source.rpartition(":")[0]
    token = loading.set(place)
    try:
        return _run_file(place) if is_file_name(place) else _import(place)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        is_copy = place in _provided and not Path(place).exists()
        hint = "; the file is not there, so a copy ran: start in the folder of what it imports"
        raise InputError(
            f"{source} cannot be loaded: {described(error)}{hint * is_copy}"
        ) from error
    finally:
        loading.reset(token)


def described(error: BaseException, *, with_function: bool = False) -> str:
    """One line: the exception, and where in the user's code it came from."""
    frames = reversed(traceback.extract_tb(error.__traceback__))
    place = blamed(
        (f.filename, f"{f.lineno}" + (f", in {f.name}" if with_function else "")) for f in frames
    )
    lines = traceback.format_exception_only(error)
    text = next(line for line in lines if not line.startswith(" "))
    if isinstance(error, SyntaxError):
        text = f"{type(error).__name__}: {error}"
    return f"{' '.join(text.split()):.500}{place}"


def blamed(calls: Iterable[tuple[str, object]]) -> str:
    """Of files and lines, innermost first, the user's own or else a library's, in brackets."""
    foreign = [call for call in calls if not call[0].startswith(_OURS)]
    own = [call for call in foreign if not call[0].startswith(_LIBRARIES)]
    return "".join(f" ({Path(file).name}, line {line})" for file, line in (own or foreign)[:1])


def _lacks(value: object, methods: Iterable[str]) -> list[str]:
    is_class = isinstance(value, type)
    return [name for name in methods if not (is_class and callable(getattr(value, name, None)))]


def _content(place: str) -> bytes:
    try:
        return _provided[place] if place in _provided else Path(place).read_bytes()
    except OSError as error:
        raise InputError(f"{place}: {error.strerror}") from error


def _import(name: str) -> ModuleType:
    if name not in sys.modules and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return importlib.import_module(name)


def _run_file(place: str) -> ModuleType:
    content = _content(place)
    # Two files of one name, or one called random.py, must not take another module's place.
    name = f"{Path(place).stem}_{hashlib.sha256(os.fsencode(place) + content).hexdigest()[:8]}"
    if name not in sys.modules:
        # A project that has moved, or a cluster's worker, may have the neighbours at hand.
        _search_also(str(Path(place).parent if Path(place).exists() else Path.cwd()))
        lines = _text_of(place, content).splitlines(keepends=True)
        code = compile(content, place, "exec", dont_inherit=True)
        linecache.cache[place] = len(content), None, lines, place
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = place
        try:
            exec(code, vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _text_of(place: str, content: bytes) -> str:
    try:
        return importlib.util.decode_source(content)
    except (SyntaxError, UnicodeDecodeError) as error:
        raise InputError(f"{place} is not text in UTF-8; save it as that") from error


def _search_also(folder: str) -> None:
    """After all that is installed, which a user's file must not hide, but before other folders.

    An old and a new version of a planner each import their own helper.py.
    """
    earlier = [other for other in _folders if other != folder]
    at = min((sys.path.index(other) for other in earlier if other in sys.path), default=None)
    if at is not None or folder not in sys.path:
        sys.path.insert(len(sys.path) if at is None else at, folder)
    _folders[:] = [*earlier, folder]
    prefixes = tuple(earlier)  # a quick look first, as there are thousands of modules
    for name, module in list(sys.modules.items()) if earlier else ():
        top, file = name.partition(".")[0], str(getattr(module, "__dict__", {}).get("__file__"))
        is_earlier = file.startswith(prefixes) and any(
            file.startswith(str(Path(other, top))) for other in earlier
        )
        if is_earlier and importlib.machinery.PathFinder.find_spec(top, [folder]):
            del sys.modules[name]
