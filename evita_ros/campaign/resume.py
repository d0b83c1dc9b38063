"""What may change when a campaign goes on, and what may not."""

import logging
from collections.abc import Mapping
from pathlib import Path

from evita_ros import __version__
from evita_ros.config.settings import LIMITS, Settings
from evita_ros.errors import InputError
from evita_ros.results.campaign_store import CampaignStore, has_started, open_campaign
from evita_ros.results.folder import map_copy
from evita_ros.results.notes import Note, NoteCode
from evita_ros.results.summary import Summary
from evita_ros.simulation.apollo.settings import FleetSettings

_FREE = LIMITS | {"explain_time", "oracle_timeout", *FleetSettings.model_fields}
_SHOWN = 3
_LONG = 1000  # scenarios, which the default search takes a good part of a minute to make
REAL_TIME = (
    "Its Apollo was driven in real time, where cars can move faster than their speed says. "
    "`evita campaign --from` starts a new search from its scenarios, in lock-step."
)


def stored_settings(folder: Path | None) -> dict[str, object]:
    """To load a resumed campaign's settings over; empty if it never started."""
    if not (folder and has_started(folder)):
        return {}
    with open_campaign(folder) as store:
        check_lock_step(store)
        return store.settings.model_dump()


def check_lock_step(store: CampaignStore) -> None:
    """Asked first, as the settings of such a campaign may be refused too."""
    if store.was_driven_in_real_time:
        raise InputError(f"{store.folder} cannot be resumed. {REAL_TIME}")


def default_map(resumed: Path | None) -> str:
    """The map of a campaign that names none."""
    if resumed and not has_started(resumed):
        raise InputError(
            f"{resumed} holds no campaign that has started; to begin one there, also name its map"
        )
    return str(map_copy(resumed)) if resumed else "highway"


def changes_in_words(then: Mapping[str, object], now: Mapping[str, object]) -> str:
    """Empty if there are none. A setting that only one version of evita_ros knows is no change."""
    changed = [key for key in then if then[key] != now.get(key, then[key])]
    changes = (f"{key} was {then[key]} and is now {now[key]}" for key in changed[:_SHOWN])
    others = ", ".join(changed[_SHOWN:])
    return "; ".join(changes) + (f"; also {others}" if others else "")


def check_same_odd(store: CampaignStore, settings: Settings) -> None:
    """Asked first, as another ODD would seem to contradict the settings that this one narrowed."""
    if settings.odd != store.settings.odd:
        raise InputError(
            f"{store.folder} cannot be resumed with another ODD; name none, and it keeps its own: "
            f"{store.settings.odd or 'none'}"
        )


def check_same(store: CampaignStore, settings: Settings, map_path: Path) -> None:
    """Raises InputError, which names what has changed."""
    if not store.beginning.is_search:
        raise InputError(f"{store.folder} holds no search; --from starts one from its scenarios")
    if map_path.read_bytes() != store.map_path.read_bytes():
        raise InputError(
            f"{store.folder} cannot be resumed on another map: it has {store.summary.map}"
        )
    if changes := changes_in_words(
        store.settings.model_dump(exclude=set(_FREE)), settings.model_dump()
    ):
        raise InputError(f"{store.folder} cannot be resumed with other settings: {changes}")
    done = store.summary.executed_scenarios
    if (settings.scenario_limit or done) < done:
        raise InputError(
            f"scenarios is {settings.scenario_limit}, but {store.folder} already has {done}; "
            "it counts the whole campaign"
        )


def warn_of_spent_limits(summary: Summary) -> None:
    logging.getLogger("evita_ros").warning(
        "Nothing more was run, as limits count the whole campaign. So far: "
        f"scenarios {summary.executed_scenarios:,}, seconds {summary.elapsed_seconds:,.0f}."
    )


def warn_of_catching_up(summary: Summary) -> None:
    """No progress is told meanwhile, so a long campaign would seem to hang."""
    if summary.executed_scenarios >= _LONG:
        logging.getLogger("evita_ros").warning(
            f"The search first catches up with the {summary.executed_scenarios:,} stored "
            "scenarios, which may take minutes. None is driven again."
        )


def edit_notes(store: CampaignStore) -> list[Note]:
    return [
        NoteCode.EDITED(file=name)
        for name, content in store.beginning.files.items()
        if Path(name).is_file() and Path(name).read_bytes() != content
    ]


def change_notes(store: CampaignStore) -> list[Note]:
    """What has changed since the campaign began, and is not refused."""
    notes = edit_notes(store)
    if store.version != __version__:
        notes.append(NoteCode.OTHER_VERSION(then=store.version, now=__version__))
    return notes
