"""What is done with a planner's class and its instances, in whichever interpreter they live."""

import inspect
import random
import traceback
from collections.abc import Mapping

import numpy as np

from evita_ros import user_code
from evita_ros.planners.contract import Planner


class CallError(Exception):
    """A failed call, in words that need none of the planner's modules.

    `reason` goes on from "The planner", and `cause` stands alone.
    """

    def __init__(self, reason: str, cause: str, traceback: str = "") -> None:
        super().__init__(reason, cause, traceback)
        self.reason, self.cause, self.traceback = reason, cause, traceback


def failure_of(error: BaseException) -> CallError:
    """Its traceback begins below the function that caught `error`."""
    if isinstance(error, CallError):
        return error
    frames = error.__traceback__ and error.__traceback__.tb_next
    return CallError(
        f"raised {user_code.described(error, with_function=True)}",
        user_code.described(error),
        "".join(traceback.format_exception(type(error), error, frames)),
    )


def parameters_of(make: type) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(make, eval_str=True).parameters
    except NameError:  # an annotation that only a type checker can resolve
        return inspect.signature(make).parameters
    except ValueError:  # a compiled class does not say what it takes
        return {"options": inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)}


def parameter_for(
    option: str, parameters: Mapping[str, inspect.Parameter]
) -> inspect.Parameter | None:
    rest = next((each for each in parameters.values() if each.kind is each.VAR_KEYWORD), None)
    return parameters.get(option, rest)


def seed_global_generators(seed: int) -> None:
    """Planners that use these instead of their mission's seed should repeat too."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002


def release(planner: Planner) -> None:
    if close := getattr(planner, "close", None):
        close()
