"""The side of the road to which a country's traffic keeps, and whether it turns at red."""

from apollo_bridge.mapmodel.model import Side

_MADE_UP = "ZAM"  # CommonRoad's country for maps of nowhere
# By ISO 3166's codes of two and of three letters.
_LEFT_HAND = frozenset(
    """
    AG ATG  AI AIA  AU AUS  BB BRB  BD BGD  BM BMU  BN BRN  BS BHS  BT BTN  BW BWA  CY CYP  DM DMA
    FJ FJI  GB GBR  GD GRD  GG GGY  GY GUY  HK HKG  ID IDN  IE IRL  IM IMN  IN IND  JE JEY  JM JAM
    JP JPN  KE KEN  KI KIR  KN KNA  KY CYM  LC LCA  LK LKA  LS LSO  MO MAC  MT MLT  MU MUS  MV MDV
    MW MWI  MY MYS  MZ MOZ  NA NAM  NP NPL  NR NRU  NZ NZL  PG PNG  PK PAK  SB SLB  SC SYC  SG SGP
    SR SUR  SZ SWZ  TH THA  TL TLS  TO TON  TT TTO  TV TUV  TZ TZA  UG UGA  VC VCT  VG VGB  VI VIR
    WS WSM  ZA ZAF  ZM ZMB  ZW ZWE
    """.split()  # noqa: SIM905
)
_TURNING_ON_RED = frozenset({"US", "USA", "CA", "CAN", "PR", "PRI"})
_STAND_INS: dict[Side | None, str] = {"left": "GBR", "right": "DEU", None: _MADE_UP}


def side_in(country: str) -> Side | None:
    if country.upper() in ("", _MADE_UP):
        return None
    return "left" if country.upper() in _LEFT_HAND else "right"


def allows_turn_on_red(country: str) -> bool:
    """After a stop, and with no sign that says so."""
    return country.upper() in _TURNING_ON_RED


def country_with_german_signs(side: Side | None) -> str:
    """CommonRoad tells the side by the country alone. commonroad-io has German signs for these."""
    return _STAND_INS[side]
