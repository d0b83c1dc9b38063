"""Reading a record, of one file or of many."""

from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.mapmodel.remarks import Remarks
from apollo_bridge.record.parts import find_parts, missing_numbers
from apollo_bridge.record.remarks import RecordRemark, notes_of
from apollo_bridge.record.scanner import Channel, FileScanner, RecordMessage, read_header


class RecordReader:
    """Streams the messages of a Cyber record, holding one message at a time.

    `path` is a file, any part of a split record, or the parts' name without the number.

    Attributes:
        parts: The record's files, in order.
        current_part: The one that `messages` is reading.
        channels: The declared channels by name. Filled while `messages` runs, as are the next two.
        message_counts: The number of whole messages on each channel, wanted or not.
        remarks: What was lost or absent. Complete once `messages` has ended.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.parts = find_parts(Path(path))
        self.current_part = self.parts[0]
        self.channels: dict[str, Channel] = {}
        self.message_counts: Counter[str] = Counter()
        self.remarks = Remarks()

    @property
    def notes(self) -> list[str]:
        """The remarks as sentences."""
        return notes_of(self.remarks.all())

    @property
    def losses(self) -> list[str]:
        """Those of the notes that tell of messages which were recorded and are gone."""
        return notes_of(self.remarks.all(), only_losses=True)

    def messages(self, channels: Iterable[str] | None = None) -> Iterator[RecordMessage]:
        """Yield every whole message in file order, or only those on `channels`.

        Raises:
            ApolloDataError: The record holds no whole message on any channel.
        """
        names = [channels] if isinstance(channels, str) else channels
        wanted = None if names is None else frozenset(names)
        self.channels, self.message_counts, self.remarks = {}, Counter(), Remarks()
        for part in self.parts:
            self.current_part = part
            try:
                yield from self._read_part(part, wanted)
            except ApolloDataError as error:
                if len(self.parts) == 1:
                    raise
                self.remarks.add_whole(RecordRemark.LOST_MESSAGES, file=part, cause=error.cause)
        if not self.message_counts:
            causes = "".join(f"; {note}" for note in self.notes)
            raise ApolloDataError(self.parts[0], f"holds no whole message{causes}")
        self._remark_absences(wanted)

    def time_span(self) -> tuple[float, float]:
        """The first and last time of recording, in seconds. Only an unclosed record is read."""
        headers = [read_header(part) for part in self.parts]
        closed = [h for h in headers if h and h.is_complete and h.message_number]
        if len(closed) == len(headers):
            times = [time for header in closed for time in (header.begin_time, header.end_time)]
        else:
            times = [message.time_ns for message in self.messages()]
        return min(times) / 1e9, max(times) / 1e9

    def _read_part(self, part: Path, wanted: frozenset[str] | None) -> Iterator[RecordMessage]:
        try:
            with part.open("rb") as file:
                scanner = FileScanner(part, file, self.channels)
                try:
                    yield from scanner.messages(wanted)
                finally:
                    self.message_counts += scanner.counts
        except OSError as error:
            raise ApolloDataError(part, error.strerror or str(error)) from error
        code = RecordRemark.LOST_MESSAGES if scanner.has_lost_messages else RecordRemark.DAMAGE
        for cause in scanner.losses():
            self.remarks.add_whole(code, file=part, cause=cause)

    def _remark_absences(self, wanted: frozenset[str] | None) -> None:
        add, file = self.remarks.add, self.parts[0]
        for number in missing_numbers(self.parts):
            add(RecordRemark.MISSING_PARTS, f".{number:05d}", file=file)
        for name in sorted(self.channels if wanted is None else wanted):
            if name not in self.message_counts:
                code = RecordRemark.EMPTY if name in self.channels else RecordRemark.ABSENT
                add(code, name, file=file)
        for name in sorted(self.message_counts.keys() - self.channels.keys()):
            add(RecordRemark.UNDECLARED, ascii(name), file=file)
