"""A scenario as a store holds it, which is as the first release wrote it."""

from dataclasses import asdict
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, PlainSerializer, TypeAdapter

from evita_ros.core.agents import AgentSpec
from evita_ros.core.scenario import Scenario

_KEYS = {"av": "tasks", "pedestrian": "walks", "recorded": "scripts"}
_AGENT = TypeAdapter(AgentSpec)


def stored_form(scenario: Scenario) -> dict[str, Any]:
    """Plain data. A road user that the first release could not have goes under `agents`."""
    form: dict[str, Any] = {
        "tasks": {},
        "walks": {},
        "lights": asdict(scenario.lights),
        "seed": scenario.seed,
        "max_steps": scenario.max_steps,
        "scripts": {},
    }
    for later in ("is_permissive", "recorded"):
        if not form["lights"][later]:
            del form["lights"][later]
    for i, agent in scenario.agents.items():
        fields = asdict(agent.behaviour)
        key = _KEYS.get(fields.pop("kind"))
        if key and agent.is_usual and not fields.get("first_step"):
            form[key][i] = fields["states"] if key == "scripts" else fields
        else:
            form.setdefault("agents", {})[i] = _AGENT.dump_python(agent)
    return form


def _read(form: Any) -> Any:
    if not isinstance(form, dict):
        return form
    try:
        usual = {
            i: {"behaviour": {"kind": kind, **({"states": one} if key == "scripts" else one)}}
            for kind, key in _KEYS.items()
            for i, one in form.get(key, {}).items()
        }
        return form | {"agents": usual | form.get("agents", {})}
    except (AttributeError, TypeError) as error:
        raise ValueError("its road users are not listed by their ids") from error


StoredScenario: TypeAlias = Annotated[
    Scenario, BeforeValidator(_read), PlainSerializer(stored_form)
]
