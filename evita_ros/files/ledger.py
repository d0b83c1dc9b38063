"""What is noted for one user on one machine, in their state folder: a file for each fact."""

import hashlib
from pathlib import Path
from typing import Literal

import platformdirs


def ledger_entry(book: Literal["own", "exports"], facts: bytes) -> Path:
    """`own` has the code that may run, and `exports` the original of each exported copy."""
    return platformdirs.user_state_path("evita_ros") / book / hashlib.sha256(facts).hexdigest()
