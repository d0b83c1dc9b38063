"""The kinds of log that can be read."""

from evita_ros.logs.autoware import AUTOWARE_BAGS
from evita_ros.logs.bags.log_format import BAGS
from evita_ros.logs.cyber import CYBER_RECORDS
from evita_ros.logs.log import LogFormat

LOG_FORMATS: dict[str, LogFormat] = {"cyber": CYBER_RECORDS, "bag": BAGS, "autoware": AUTOWARE_BAGS}
"""A path that none of them knows goes to the first, which says what is wrong with it."""
