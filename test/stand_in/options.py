"""What can be chosen when a stand-in starts."""

from dataclasses import dataclass

SIGNATURES = {7: "SimControl", 8: "SimControlStandalone", 9: "SimPerfectControl"}


@dataclass(frozen=True, kw_only=True)
class Options:
    flavour: int = 7
    start: tuple[float, float, float] | None = None  # of the rear axle; flavour 7 ignores it
    boot: float = 0.2  # s from a start or reset until the modules are up
    discovery: float = 0.05  # s for which a new writer or reader loses its messages
    pose_rate: float = 100.0  # Hz; the standalone sim control has 10 from its v8.0.1 on
    routing_errors: bool = False  # answer a hopeless request; stock Apollo stays silent
    standalone: bool = False  # flavour 9's sim control knows only /apollo/routing_response
    prediction_boot: float = 0.0  # s more until prediction is up, as it loads its models
    debug_bytes: int = 0  # bulk added to each plan, as Apollo's debug field is
