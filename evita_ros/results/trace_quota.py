"""Which traces a store would still take, so that workers pack no others."""

from typing import NamedTuple

from evita_ros.core.outcome import Outcome


class TraceQuota(NamedTuple):
    """It only ever shrinks, so an old one is safe."""

    is_full: bool = False
    known: frozenset[str] = frozenset()  # signatures of which it has enough

    def takes(self, outcome: Outcome) -> bool:
        return not self.is_full and any(f.signature not in self.known for f in outcome.findings)


ANY_TRACE = TraceQuota()
