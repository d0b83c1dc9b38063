"""Our messages as rosbags' classes, which need no ROS."""

import functools
from array import array
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from evita_ros.share import share_folder


@functools.cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    types: dict[str, Any] = {}
    for file in sorted((share_folder() / "msg").glob("*.msg")):
        types |= get_types_from_msg(file.read_text(encoding="utf-8"), f"evita_ros/msg/{file.stem}")
    store.register(types)
    return store


def new_message(type_name: str, /, **fields: Any) -> Any:
    """The `encoding.New` of rosbags."""
    converted = {
        name: np.array(value) if isinstance(value, array) else value
        for name, value in fields.items()
    }
    return typestore().types[type_name](**converted)
