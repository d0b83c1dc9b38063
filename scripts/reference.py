"""Write docs/reference.md from the code: .venv/bin/python scripts/reference.py"""

import inspect
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
import yaml
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from apollo_bridge.drive import reading as drives
from apollo_bridge.drive import samples
from apollo_bridge.instances import presets, vehicle_param
from apollo_bridge.record import scanner
from apollo_bridge.yaml_text import DEEPEST_NESTING, MOST_REPEATED
from evita_ros import Settings, Summary
from evita_ros.cli.main import app
from evita_ros.comparison.metrics import METRICS
from evita_ros.files import xml_reading, yaml_text
from evita_ros.logs.bags import unpacking
from evita_ros.logs.log import ReadingSettings
from evita_ros.maps.opendrive import reading as opendrive
from evita_ros.nodes.catalog import LAUNCHES
from evita_ros.results.log_summary import LogSummary
from evita_ros.suites.attributes import ATTRIBUTES
from evita_ros.suites.statements import OPTIONS
from evita_ros.suites.units import SPELLINGS
from evita_ros.suites.vocabulary import RELATIONS, TRANSFORMATIONS, Choice, Text
from evita_ros.suites.wording import worded
from evita_ros.topics import decoding
from evita_ros.topics import table as topic_table
from evita_ros.triage import baseline
from evita_ros.triage.diff.settings import DiffSettings
from evita_ros.triage.rss.settings import RssSettings

CHECKOUT = Path(__file__).parents[1]
PAGE = CHECKOUT / "docs/reference.md"
JSON_KEYS = yaml.safe_load((CHECKOUT / "scripts/json_keys.yaml").read_text(encoding="utf-8"))
_EVITA: Any = typer.main.get_command(app)
_CONTEXT = typer.Context(_EVITA)
_MIB = 2**20
_LEAST_SHARED = 3  # commands that must have an option for it to be listed once
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
# A setting is listed under the first of these that the name of its class's module holds.
_SETTING_GROUPS = {
    "config": "Campaign",
    "search": "Search",
    "apollo": "Apollo",
    "analysis": "Analysis",
    "evita_ros": "Simulation",
}


def table(heading: str, rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {heading} |", "|---" * (heading.count("|") + 1) + "|"]
    lines += ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join(lines)


def code(words: Iterable[object]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def commands() -> Iterator[str]:
    by_name = {name: _EVITA.get_command(_CONTEXT, name) for name in _EVITA.list_commands(_CONTEXT)}
    uses = Counter(_option(each) for command in by_name.values() for each in command.params)
    shared: dict[str, tuple[str, str]] = {}
    for row, count in uses.most_common():
        if count >= _LEAST_SHARED and row[0].startswith("`--"):
            shared.setdefault(row[0], row)

    yield "## Commands"
    yield "`evita COMMAND --help` adds an example. Several commands share these options:"
    yield table("option | meaning", sorted(shared.values()))
    for name, command in by_name.items():
        rows = [_option(each) for each in command.params]
        also = [each.opts[0] for each in command.params if _option(each) in shared.values()]
        summary = command.help.partition("\n")[0]
        yield f"### `evita {name}`"
        yield f"{summary} Shared options: {code(also)}."
        yield table("argument | meaning", (row for row in rows if row not in shared.values()))


def _option(parameter: Any) -> tuple[str, str]:
    if parameter.param_type_name == "option":
        usage = parameter.get_help_record(_CONTEXT)[0]
    else:
        usage = parameter.metavar if parameter.required else f"[{parameter.metavar}]"
    meaning = parameter.help
    if parameter.required and parameter.param_type_name == "option":
        meaning += " Required."
    elif parameter.default:
        meaning += f" By default {parameter.default}."
    return f"`{usage}`", meaning


def settings() -> Iterator[str]:
    groups = defaultdict[str, dict[str, FieldInfo]](dict)
    for name, field in Settings.model_fields.items():
        owner = next(each for each in Settings.__mro__ if name in inspect.get_annotations(each))
        title = next(title for part, title in _SETTING_GROUPS.items() if part in owner.__module__)
        groups[title][name] = field
    yield "## Settings"
    yield "Give these with [`--set` or `--config`](campaigns.md#settings)."
    for title in _SETTING_GROUPS.values():
        yield f"### {title}"
        yield _settings_table(groups[title])
    yield "### Logs"
    yield "`evita analyze` takes the analysis settings and these."
    yield _settings_table(ReadingSettings.model_fields)
    yield "### Blame"
    yield "`evita explain` and `evita report` take these."
    yield _settings_table(RssSettings.model_fields)
    yield "### Diffs"
    yield "`evita diff` takes these."
    yield _settings_table(DiffSettings.model_fields)
    yield "### Apollo presets"
    meanings = dict(re.findall(r"(?m)^ +(\w+): (.*)", presets.Preset.__doc__ or ""))
    yield table(
        "key | default | meaning",
        (
            (f"`{name}`", _default(field), meanings[name])
            for name, field in presets.Preset.model_fields.items()
        ),
    )


def _settings_table(fields: Mapping[str, FieldInfo]) -> str:
    return table(
        "setting | default | allowed | meaning",
        (
            (f"`{name}`", _default(field), _allowed(field), _description(name, field))
            for name, field in fields.items()
        ),
    )


def _description(name: str, field: FieldInfo) -> str:
    if not field.description:
        raise ValueError(f"the field {name} needs a description")
    return field.description


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, {}, ()):
        return "none"
    return f"`{value}`" if isinstance(value, str) else f"{value:g}"


def _allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return code(get_args(field.annotation))
    return ", ".join(
        f"{sign}{getattr(rule, key):,}".removesuffix(".0")
        for rule in field.metadata
        for key, sign in _BOUNDS.items()
        if hasattr(rule, key)
    )


def json_output() -> Iterator[str]:
    yield "## JSON output"
    yield (
        "With `--json`, standard output holds one JSON value, and all else goes to standard "
        "error. A count that was not judged is `null`. `export`, `incident` and `report` print "
        "paths."
    )
    yield "### The summary of a campaign"
    yield "`campaign` and `show` print this. `simulate` and `analyze DIR` add `findings`."
    yield _keys_table(Summary)
    yield "### The summary of logs"
    yield (
        "It has a campaign's keys up to `digest`, and these. A scenario is a drive, which is valid "
        "if a vehicle could be judged."
    )
    yield _keys_table(LogSummary, without=Summary.model_fields)
    for title, section in JSON_KEYS.items():
        yield f"### {title}"
        yield section["about"]
        rows = ((code(keys.split(", ")), meaning) for keys, meaning in section["keys"].items())
        yield table("key | meaning", rows)
    yield "### Metrics of a comparison"
    yield "A metric that a campaign's summary has too means the same here."
    yield table("metric | meaning", ((f"`{metric.name}`", metric.title) for metric in METRICS))


def _keys_table(model: type[BaseModel], without: Iterable[str] = ()) -> str:
    fields = {n: f for n, f in model.model_fields.items() if n not in without and not f.exclude}
    inherited = model.__mro__[1].model_fields  # type: ignore[attr-defined]
    described = {n: f if f.description else inherited[n] for n, f in fields.items()}
    return table("key | meaning", ((f"`{n}`", _description(n, f)) for n, f in described.items()))


def launch_arguments() -> Iterator[str]:
    yield "## Launch arguments"
    for name, launch in LAUNCHES.items():
        yield f"### `{name}.launch.py`"
        yield f"Its nodes are {code(node.name for node in launch.nodes)}."
        yield table(
            "argument | default | meaning",
            ((f"`{a.name}`", a.default, a.description) for a in launch.arguments.values()),
        )


def topics() -> Iterator[str]:
    def row(name: str, topic: topic_table.Topic) -> tuple[str, str, str]:
        meaning = f"{topic.description} Latched." if topic.is_latched else topic.description
        return f"`{name}`", f"`{topic.type.replace('/msg', '')}`", meaning

    yield "## Topics"
    yield "K is a vehicle's id. All topics are reliable. [msg/](../msg) explains every field."
    published = topic_table.ALL_TOPICS
    yield table("topic | type | holds", (row(t.pattern.format("K"), t) for t in published))
    status = (CHECKOUT / "msg/Status.msg").read_text(encoding="utf-8")
    fields = re.findall(r"(?m)^[\w/\[\]]+ ([a-z_]+)", status)
    yield f"[`/evita/status`](../msg/Status.msg) has {code(fields)}."
    yield "### Topics of a planner node"
    own = (*topic_table.PLANNER_INPUTS, topic_table.PLANNING)
    yield table("topic | type | holds", (row(t.pattern.removeprefix("/av{}/"), t) for t in own))


def suites() -> Iterator[str]:
    yield "## Suites"
    units = "; ".join(
        code(spellings) for unit, spellings in SPELLINGS.items() if unit not in ("", "s")
    )
    yield f"All numbers but counts and factors need a unit: {units}."
    yield table(
        "component | attribute | takes",
        ((a.component, f"`{n}`", code(a.words) or _numbers(a)) for n, a in ATTRIBUTES.items()),
    )
    yield table("transformation | for | parameter | takes | default", _terms(TRANSFORMATIONS))
    yield table("relation | for | parameter | takes | default", _terms(RELATIONS))
    yield table(
        "statement | takes | default",
        ((f"`{name}`", *_takes_and_default(each)) for name, each in OPTIONS.items()),
    )


def _numbers(quantity: Any) -> str:
    valid = worded(quantity.valid, quantity.unit)
    return f"{valid}, whole" if quantity.is_whole else valid


def _takes_and_default(parameter: Any) -> tuple[str, str]:
    if isinstance(parameter, Text):
        return "a text", "required" if parameter.default is None else f'"{parameter.default}"'
    if isinstance(parameter, Choice):
        return code(parameter.words), code(parameter.default)
    return _numbers(parameter), worded(parameter.default, parameter.unit)


def _terms(terms: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    for name, term in terms.items():
        head = (f"`{name}`", ", ".join(term.sensors))
        if not term.parameters:
            yield *head, "", "", ""
        for key, parameter in term.parameters.items():
            yield *head, f"`{key}`", *_takes_and_default(parameter)
            head = ("", "")
        for attribute, word in term.gives.items():
            yield "", "", f"gives `{attribute}`", "", f"`{word}`"


def limits() -> Iterator[str]:
    yield "## Input limits"
    yield (
        "Larger input is refused with a message, or in a bag or on a topic left out with a "
        "warning. XML that declares entities is refused too."
    )
    rows = {
        "a map": f"{xml_reading.LARGEST_MAP / _MIB:g} MiB",
        "the roads of an OpenDRIVE map": f"{opendrive.LONGEST_NETWORK / 1e3:,g} km",
        "a YAML file": (
            f"{yaml_text.LARGEST_FILE / 1e6:g} MB, nested {DEEPEST_NESTING} deep, with "
            f"aliases that repeat {MOST_REPEATED:,} characters"
        ),
        "a baseline file": f"{baseline.LARGEST_FILE / 1e6:g} MB",
        "an Apollo preset": f"{presets.MAX_FILE_SIZE / 1e3:g} kB",
        "`vehicle_param.pb.txt`": f"{vehicle_param.MAX_FILE_SIZE / _MIB:g} MiB",
        "a run in Cyber records": f"{drives.MAX_RECORDS} records, {drives.MAX_DURATION / 3600:g} h",
        "a message in a record": (
            f"{scanner.MAX_MESSAGE_SIZE / _MIB:g} MiB, {samples.MAX_OBSTACLES:,} obstacles"
        ),
        "a descriptor in a record": f"{scanner.MAX_DESCRIPTOR_SIZE / _MIB:g} MiB",
        "a chunk or message in a bag": f"{unpacking.LARGEST_ITEM / _MIB:g} MiB",
        "a `.zstd` file of a bag, unpacked": (
            f"the same, or {unpacking.LARGEST_RATIO:,} times its size if that is more"
        ),
        "a scenario on topics": (
            f"{decoding.MOST_HEARD_VEHICLES} vehicles, {decoding.MOST_PERCEIVED:,} other road users"
        ),
    }
    yield table("input | limit", rows.items())


def reference() -> str:
    sections = (commands, settings, json_output, launch_arguments, topics, suites, limits)
    blocks = [block for section in sections for block in section()]
    titles = [block.removeprefix("## ") for block in blocks if block.startswith("## ")]
    contents = ", ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in titles)
    note = "`scripts/reference.py` generates this page from the code. Do not edit it."
    return "\n\n".join(["# Reference", note, f"{contents}.", *blocks]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
