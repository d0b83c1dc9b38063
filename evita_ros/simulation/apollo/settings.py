"""Where the instances are, and the car that they drive."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from evita_ros.core.durations import Seconds
from evita_ros.core.scenario import MOST_VEHICLES
from evita_ros.core.settings import STORED, BaseSettings
from evita_ros.files.home import expanded
from evita_ros.planners.settings import PlannerSettings
from evita_ros.simulation.settings import SimulationSettings

DEFAULT_INSTANCES = 5  # the paper's
WAYS_TO_INSTANCES = ("apollo", "apollo_local", "apollo_checkout")
SIZE_SETTINGS = ("vehicle_length", "vehicle_width", "rear_overhang")
_VERSION = re.compile(r"[vr]?(\d+)(\.\d+)*", re.IGNORECASE)
_VEHICLE_PARAM = "modules/common/data/vehicle_param.pb.txt"


class FleetSettings(BaseSettings):
    """These belong to a machine and may name commands, so no scenario file has them."""

    apollo: str | None = Field(
        None, description="Running bridges to attach to, as `HOST:PORT,HOST:PORT`."
    )
    apollo_reset: str | None = Field(
        None, description="A command that restarts the modules behind one of these bridges."
    )
    apollo_local: str | None = Field(
        None, description="A built Apollo to start processes from; by default `/apollo`."
    )
    apollo_checkout: str | None = Field(
        None, description="A built Apollo to start containers from."
    )
    instances: int | None = Field(
        None,
        ge=1,
        le=MOST_VEHICLES,
        description="How many instances to use; by default 5, or every address.",
    )
    apollo_preset: str = Field("7", description="Apollo's version, or a preset file.")
    apollo_vehicle: str | None = Field(
        None, description="A `vehicle_param.pb.txt` that gives the vehicle's size."
    )
    apollo_map: str | None = Field(
        None, description="A folder with the map's `routing_map`, if not the map's own."
    )
    apollo_startup_timeout: Seconds = Field(
        90.0, gt=0, le=3600, description="An instance's modules may take this long to come up, s."
    )

    @field_validator("apollo", mode="before")
    @classmethod
    def _read_addresses(cls, value: object) -> object:
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        if not isinstance(text, str):
            return text
        from apollo_bridge.instances.contract import Address

        addresses = [str(Address.parse(part)) for part in text.replace(",", " ").split()]
        if twice := {address for address in addresses if addresses.count(address) > 1}:
            raise ValueError(f"{min(twice)} is given twice, but an instance drives one vehicle")
        return ",".join(addresses) or None

    @field_validator("apollo_local", "apollo_checkout", "apollo_vehicle", "apollo_map")
    @classmethod
    def _check_path(cls, value: str | None) -> str | None:
        return str(_absolute(value)) if value else None

    @field_validator("apollo_preset")
    @classmethod
    def _check_preset(cls, value: str) -> str:
        version = _VERSION.fullmatch(value)
        return version[1] if version else str(_absolute(value))

    @field_validator("apollo_reset")
    @classmethod
    def _check_command(cls, value: str | None, field: ValidationInfo) -> str | None:
        """As a shell would, it knows ~. A relative program stays the same one, as paths do."""
        from apollo_bridge.instances.attached import split_reset_command

        if not value or field.context == STORED:  # checked when it is to be run
            return value or None
        program, *rest = map(os.path.expanduser, split_reset_command(value))
        return shlex.join([str(_absolute(program)) if "/" in program else program, *rest])

    @model_validator(mode="after")
    def _check_fleet(self) -> Self:
        if self.apollo and (self.instances or 0) > len(self.apollo.split(",")):
            raise ValueError(f"instances is {self.instances}, but apollo has fewer addresses")
        if self.apollo_reset and not self.apollo:
            raise ValueError("apollo_reset is for the addresses in apollo, and there are none")
        return self

    @property
    def fleet_size(self) -> int:
        return self.instances or (len(self.apollo.split(",")) if self.apollo else DEFAULT_INSTANCES)


class ApolloSettings(FleetSettings, SimulationSettings, PlannerSettings):
    rear_overhang: float = Field(
        1.043,
        ge=0,
        lt=2,
        description="From the rear axle, Apollo's reference point, to the rear, m.",
    )


def with_vehicle(values: Mapping[str, Any]) -> dict[str, Any]:
    """Settings with the size in `apollo_vehicle`; or else their own, the checkout's, or an MKZ's.

    The file is read once and for all, so that a stored campaign does not need it.
    Raises ValueError.
    """
    path = values.get("apollo_vehicle")
    checkout = values.get("apollo_local") or values.get("apollo_checkout")
    checkout = checkout or (None if values.get("apollo") else "/apollo")
    if path:
        return {**values, **_size_in(_absolute(path)), "apollo_vehicle": None}
    if values.keys() >= set(SIZE_SETTINGS):
        return dict(values)
    own = _absolute(checkout) / _VEHICLE_PARAM
    return {**_size_in(own if checkout and own.is_file() else None), **values}


def _absolute(path: object) -> Path:
    """A campaign is replayed from any working directory."""
    return expanded(str(path)).absolute()


def _size_in(path: Path | None) -> dict[str, float]:
    # Imported here because it takes a second.
    from apollo_bridge import ApolloDataError, VehicleShape
    from apollo_bridge.instances.vehicle_param import read_vehicle_param

    try:
        shape = read_vehicle_param(path) if path else VehicleShape()
    except ApolloDataError as error:
        raise ValueError(str(error)) from error
    return dict(zip(SIZE_SETTINGS, (shape.length, shape.width, shape.rear_overhang), strict=True))
