"""A moment of a log as a scenario file, with its map."""

from evita_ros.logs.incident.cutting import Incident
from evita_ros.logs.incident.moment import Moment
from evita_ros.scenarios.yaml_file import yaml_text


def incident_files(name: str, moment: Moment, incident: Incident) -> dict[str, bytes]:
    """`name`.yaml, and then the map."""
    road = f"map{moment.map_file.suffix}"
    settings = {**moment.settings, "max_steps": len(incident.steps) - 1}
    text = yaml_text(incident.scenario, moment.road, road, settings)
    return {f"{name}.yaml": text, road: moment.map_file.data}
