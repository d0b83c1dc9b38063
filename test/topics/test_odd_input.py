"""Another system may send anything that the types allow. The monitor must live through it."""

import copy
import math
import random

import numpy as np
import pytest

from evita_ros.topics import table
from evita_ros.topics.assembler import Assembler
from evita_ros.topics.judge import Judge
from evita_ros.topics.typestore import new_message, typestore
from telling import ROAD, foreign, pile_up, told
from towns import town

ODD = {
    float: [0.0, -1.0, 1e-300, 1e8, -1e8, 1e300, math.inf, math.nan],
    int: [0, 1, 2, 9, 50, 2**31 - 1],
    str: ["", "light", "pedestrian", "idle", "no_route", "?"],
    bool: [False, True],
}


def spoil(message, rng):
    """Sets one field, at any depth, to an odd value of its type."""
    name = rng.choice([name for name in vars(message) if not name.startswith("_")])
    value = getattr(message, name)
    if isinstance(value, np.ndarray) and len(value):
        chosen = slice(None) if rng.random() < 0.5 else rng.randrange(len(value))
        value[chosen] = rng.choice(ODD[float if value.dtype.kind == "f" else int])
    elif isinstance(value, list) and value:
        spoil(rng.choice(value), rng)
    elif type(value) in ODD:
        setattr(message, name, rng.choice(ODD[type(value)]))
    elif hasattr(value, "__msgtype__"):
        spoil(value, rng)


@pytest.mark.parametrize("seed", range(24))
def test_odd_values_end_in_verdicts_that_can_be_sent(seed):
    rng = random.Random(seed)
    posts = foreign(told(pile_up())) if seed % 2 else told(pile_up())
    judge = Judge(new_message, print, {"cumulative_threshold": 0}, (ROAD, town(), None)[seed % 3])
    assembler, events = Assembler(), []
    for post in posts:
        message = post.message
        if rng.random() < 0.15:
            spoil(message := copy.deepcopy(message), rng)
        events += assembler.add(post.name, message)
    answers = [post for event in events + assembler.finish() for post in judge.take(event)]
    for post in answers:
        typestore().serialize_cdr(post.message, post.topic.type)
    assert answers[-1].topic is table.VERDICTS
