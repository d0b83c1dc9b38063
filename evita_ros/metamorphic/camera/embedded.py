"""The generator that needs no model (Algorithm 1's G)."""

from dataclasses import replace

import numpy as np

from evita_ros.metamorphic.camera import (
    inserting,
    lighting,
    sliding,
    surfaces,
    traffic,
    warping,
    weather,
)
from evita_ros.metamorphic.camera.scene import Scene
from evita_ros.metamorphic.samples import Data, Edit, FollowUp, Parameters


def change(
    kind: str, picture: Data, scene: Scene, parameters: Parameters, seed: int, frame: int
) -> FollowUp:
    """`frame` counts through a held window. Only rain streaks and sensor noise depend on it."""
    held, moving = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1, frame])

    def number(name: str) -> float:
        return float(parameters[name])

    left = 1 if parameters.get("side") == "left" else -1
    match kind:
        case "identity":
            return FollowUp(picture.copy())
        case "mirror":
            return warping.mirror(picture)
        case "fog":
            return FollowUp(weather.fog(picture, scene, number("visibility"), held))
        case "dusk" | "night":
            return FollowUp(lighting.darken(picture, scene, number("illuminance"), held, moving))
        case "rain":
            return FollowUp(weather.rain(picture, scene, number("rainfall"), held, moving))
        case "glare":
            return lighting.glare(picture, scene, number("glare"), held)
        case "worn_markings":
            return FollowUp(surfaces.wear_markings(picture, scene, number("marking_wear"), held))
        case "background":
            return surfaces.change_background(picture, scene, held)
        case "inserted_object":
            name = str(parameters["object"])
            return _marked(inserting.insert(picture, scene, name, number("distance"), held), name)
        case "inserted_vehicle":
            return traffic.copy_vehicle(picture, scene, number("distance"), held)
        case "removed_object":
            return traffic.remove_vehicle(picture, scene, held)
        case "shifted_road":
            return sliding.shift_road(picture, scene, left * number("distance"))
        case "bent_road":
            return sliding.bend_road(picture, scene, left / number("radius"))
        case "turned_road":  # the camera turns the other way
            return warping.turn_camera(picture, scene.view, 0, -left * number("angle"), 0)
        case "perspective":
            angles = number("pitch"), number("yaw"), number("roll")
            return warping.turn_camera(picture, scene.view, *angles)
        case "scale":
            return warping.scale(picture, scene.view, number("factor"))
    raise ValueError(f"the embedded generator has no transformation called {kind!r}")


def _marked(follow_up: FollowUp, name: str) -> FollowUp:
    """The object is where the source is no longer to be seen."""
    assert follow_up.comparable is not None
    rows, columns = np.nonzero(~follow_up.comparable)
    box = (int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)
    return replace(follow_up, edit=Edit(True, name, box))
