"""What a MIDI file's ticks mean: seconds, by its tempo, and bars, by its time signatures."""

from bisect import bisect_right

from synth.melody.metre import Metre, Tempo
from synth.melody.midi.events import TEMPO, TIME_SIGNATURE, Event

#: Microseconds in a quarter note, until a file says otherwise.
DEFAULT_TEMPO = 500_000

#: The unit of a time signature is written as a power of two. This one is a 128th note.
_SHORTEST_UNIT = 7


class Timing:
    """The clock and the bars of a file, from its time ``division`` and its ``events`` in order of time."""

    def __init__(self, division: int, events: list[Event]) -> None:
        self._division = division
        self._metres: dict[int, Metre] = {}
        tempos = {0: DEFAULT_TEMPO}
        for tick, _, status, data in events if division > 0 else []:
            if status == TEMPO and len(data) >= 3 and any(data[:3]):
                tempos[tick] = int.from_bytes(data[:3])
            elif status == TIME_SIGNATURE and len(data) >= 2 and data[0] and data[1] <= _SHORTEST_UNIT:
                self._metres[tick] = Metre(data[0], 2 ** data[1])

        self._ticks, self._times = list(tempos), [0.0]
        self._tick_lengths = [self._tick_length(tempo) for tempo in tempos.values()]
        for start, end, tick_length in zip(self._ticks, self._ticks[1:], self._tick_lengths, strict=False):
            self._times.append(self._times[-1] + (end - start) * tick_length)
        rates = tuple(60e6 / tempo for tempo in tempos.values())
        #: None under SMPTE time, which has no quarter notes.
        self.tempo = Tempo(tuple(self._times), rates) if division > 0 else None

    def _tick_length(self, tempo: int) -> float:
        if self._division > 0:
            return tempo / 1e6 / self._division
        # SMPTE: minus the frames per second (29 stands for 29.97), then the ticks per frame.
        frames = -(self._division >> 8)
        return 1 / ((30 / 1.001 if frames == 29 else frames) * (self._division & 0xFF))

    def seconds(self, tick: int) -> float:
        """The time of ``tick``."""
        mark = bisect_right(self._ticks, tick) - 1
        return self._times[mark] + (tick - self._ticks[mark]) * self._tick_lengths[mark]

    def metre(self, time: float) -> Metre | None:
        """The metre in force at ``time``. A short first bar with a signature of its own is a pickup."""
        ticks = list(self._metres)
        begun = bisect_right(ticks, time, key=self.seconds)
        if not begun:
            return None
        start = ticks[begun - 1]
        if begun < len(ticks):
            following = ticks[begun]
            quarters = (following - start) / self._division
            if quarters <= self._metres[start].bar and quarters < self._metres[following].bar:
                start = following
        return self._metres[start].starting_at(-start / self._division)
