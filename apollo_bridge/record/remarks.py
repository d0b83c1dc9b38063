"""What a record lacks, or what was left out of it. Each remark has the field `file`."""

from collections.abc import Iterable

from apollo_bridge.mapmodel.remarks import Remark, RemarkCode


class RecordRemark(RemarkCode):
    """Here a loss is of messages that were recorded and are gone."""

    LOST_MESSAGES = "loss", "{cause}"
    MISSING_PARTS = "loss", "missing parts"
    DAMAGE = "flaw", "{cause}"
    EMPTY = "flaw", "empty channels"
    ABSENT = "flaw", "absent channels"
    UNDECLARED = "flaw", "messages on undeclared channels"
    UNUSABLE = "left_out", "unusable messages"
    OTHER_TYPE = "left_out", "channels of another type"
    NO_PLACE = "left_out", "obstacles seen without a usable place"
    UNTIMED_PLANS = "left_out", "left out every plan, as none has a time in the drive"
    STRAY_INSTANTS = (
        "left_out",
        "left out {count} message(s) at lone instants before or after the drive",
    )
    FAR_INSTANTS = (
        "left_out",
        (
            "left out {count} message(s) whose time is a lone instant, more than {seconds:.0f} s "
            "from the rest"
        ),
    )
    TOO_LONG = (
        "left_out",
        (
            "left out {seconds:.1f} s of driving, which does not fit into {hours:g} h with its "
            "longest stretch; read_drives gives every stretch"
        ),
    )


def file_of(remark: Remark) -> str:
    return str(dict(remark.fields)["file"])


def notes_of(remarks: Iterable[Remark], *, only_losses: bool = False) -> list[str]:
    return [f"{file_of(one)}: {one}" for one in remarks if one.kind == "loss" or not only_losses]
