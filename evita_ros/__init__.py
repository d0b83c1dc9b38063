"""EVITA: search for scenarios in which self-driving cars fail when they meet each other.

The names in `__all__` are the public API; the modules are internal.
"""

import importlib
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evita_ros.campaign.loop import run_campaign
    from evita_ros.campaign.settings import Settings
    from evita_ros.campaign.summary import Summary
    from evita_ros.errors import InputError, SetupError

# In a checkout, the generated messages lie in another folder of the same name.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"
__all__ = ["InputError", "Settings", "SetupError", "Summary", "run_campaign"]

# Imported at first use, so that `evita --help` and the messages need no numba.
_HOMES = {
    "InputError": "errors",
    "Settings": "campaign.settings",
    "SetupError": "errors",
    "Summary": "campaign.summary",
    "run_campaign": "campaign.loop",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
