"""A scenario that has ended in an error may begin again with the same number."""

import pytest

from evita_ros.topics import table
from evita_ros.topics.assembler import Assembler
from evita_ros.topics.events import Ended, Gap, Stepped
from telling import contents, pile_up, tries


def assembled(posts):
    """Each try's number, error and frames."""
    assembler, found, frames = Assembler(), [], []
    events = [event for post in posts for event in assembler.add(post.name, post.message)]
    assert assembler.finish() == []
    for event in events:
        if isinstance(event, Stepped):
            frames.append(contents(event.frame))
        elif isinstance(event, Ended):
            assert event.info.routes == pile_up().routes
            found.append((event.info.number, event.error, frames))
            frames = []
    return found, [str(event) for event in events if isinstance(event, Gap)], +assembler.drops


def driven(steps=None):
    return [contents(frame) for frame in pile_up().frames[:steps]]


@pytest.mark.parametrize("steps", [0, 1, 5])
def test_each_try_comes_back_whole(steps):
    posts = [post for one in tries((1, steps), (1, 3), (1, None), (2, None)) for post in one]
    failures = [(1, f"lost after {count} steps", driven(count)) for count in (steps, 3)]
    assert assembled(posts) == ([*failures, (1, "", driven()), (2, "", driven())], [], {})


def test_the_retrys_first_world_may_overtake_its_announcement():
    failed, (announcement, world, *rest) = tries((1, 5), (1, None))
    assert (announcement.topic, world.topic) == (table.SCENARIO, table.WORLD)
    found, gaps, drops = assembled([*failed, world, announcement, *rest])
    assert (found[1:], gaps, drops) == ([(1, "", driven())], [], {})


def test_stragglers_of_the_abandoned_try_are_no_part_of_the_retry():
    failed, (announcement, *rest) = tries((1, 5), (1, None))
    plan = next(post for post in reversed(failed) if post.name == "/av4/planning")
    kept, end = [post for post in failed if post is not plan], failed[-2]
    found, gaps, drops = assembled([*kept, announcement, plan, end, *rest])
    assert found[1:] == [(1, "", driven())]
    assert (gaps, drops) == (["scenario 1, step 4: nothing came on /av4/planning"], {"late": 1})


def test_a_scenario_that_ended_well_does_not_begin_again():
    first, again = tries((1, None), (1, None))
    found, _, drops = assembled(first + again)
    assert found == [(1, "", driven())]
    assert drops["late"]
