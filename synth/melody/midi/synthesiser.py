"""The synthesiser on one MIDI port, as far as it decides which notes sound, and at what pitch.

It follows General MIDI 1 and 2, Roland's GS, Yamaha's XG, the MIDI Tuning Standard and MPE.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from synth.melody.midi.channel import BEND_RANGE, BEND_SEMITONES, BEND_STEPS, CENTRE, MPE_ZONE, Channel
from synth.melody.midi.events import CONTROLLER, PROGRAM, WHEEL

_CHANNELS = range(16)
_DRUM_CHANNEL = 9
_RESET_CONTROLLERS = 121
#: All Sound Off, All Notes Off, and the four changes of mode, which imply it.
_SILENCERS = frozenset({120, 123, 124, 125, 126, 127})

_GM2_DRUM_BANK, _GM2_MELODY_BANK = 120, 121
_XG_DRUM_BANKS = (126, 127)
_XG_KITS = frozenset({0, 1, 8, 16, 24, 25, 32, 40, 48})
#: The channel of each GS part. The drums come first.
_GS_CHANNELS = (9, *range(9), *range(10, 16))
_MPE_BEND_SEMITONES = 48


@dataclass
class History:
    """What happened to the notes of one channel: when they were all stopped, and how they were detuned."""

    stops: list[float] = field(default_factory=list)
    _times: list[float] = field(default_factory=lambda: [0.0])
    _detunings: list[float] = field(default_factory=lambda: [0.0])

    def detune(self, time: float, semitones: float) -> None:
        """Record the detuning from ``time`` on."""
        if semitones != self._detunings[-1]:
            self._times.append(time)
            self._detunings.append(semitones)

    def detuning(self, onset: float, offset: float) -> float:
        """The median over a note's time, so that a scoop or vibrato leaves its pitch alone."""
        first, last = bisect_right(self._times, onset), bisect_left(self._times, offset)
        if last <= first:
            return self._detunings[first - 1]
        spans = np.diff([onset, *self._times[first:last], offset])
        return float(
            np.quantile(self._detunings[first - 1 : last], 0.5, weights=spans, method="inverted_cdf")
        )

    def next_stop(self, onset: float) -> float:
        """When a note that starts at ``onset`` is cut off: infinity, if never."""
        index = bisect_right(self.stops, onset)
        return self.stops[index] if index < len(self.stops) else np.inf


class Synthesiser:
    """Send it a port's messages in order of time. Intervals are in semitones."""

    def __init__(self) -> None:
        self.histories = [History() for _ in _CHANNELS]
        self._tuning_tables: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
        self._reset(0.0, None)

    def _reset(self, time: float, standard: str | None) -> None:
        self._standard = standard
        self.channels = [Channel(n == _DRUM_CHANNEL, n == _DRUM_CHANNEL) for n in _CHANNELS]
        self._fine_tuning = 0.0
        self._coarse_tuning = self._key_shift = 0
        for history in self.histories:
            history.stops.append(time)

    def strike(self, time: float, number: int, key: int) -> float | None:
        """The pitch of ``key`` on a channel, before its detuning. None if it is a drum."""
        channel = self.channels[number]
        if channel.mono:
            self.histories[number].stops.append(time)
        if channel.drums and channel.manager is None:
            return None
        key += self._key_shift + channel.key_shift
        return self._tuning_tables[channel.tuning_table].get(key, key) + channel.scale[key % 12]

    def transposition(self, number: int) -> int:
        """The whole semitones by which a channel is transposed."""
        channel = self.channels[number]
        by_zone = 0 if channel.manager is None else self.channels[channel.manager].transposition
        return self._coarse_tuning + self._key_shift + channel.key_shift + channel.transposition + by_zone

    def zone(self, number: int) -> int | None:
        """The manager of the MPE zone that a channel belongs to or manages."""
        is_manager = number in (0, 15) and self._members(number)
        return number if is_manager else self.channels[number].manager

    def _members(self, manager: int) -> list[int]:
        return [number for number, channel in enumerate(self.channels) if channel.manager == manager]

    def _record_detuning(self, time: float, numbers: range | list[int]) -> None:
        master = self._coarse_tuning + self._fine_tuning
        for number in numbers:
            channel = self.channels[number]
            by_zone = 0 if channel.manager is None else self.channels[channel.manager].detuning
            self.histories[number].detune(time, master + by_zone + channel.detuning)

    # Channel messages

    def receive(self, time: float, kind: int, number: int, data: bytes) -> None:
        """Follow a message, other than a note, to channel ``number``."""
        if kind == WHEEL:
            self.channels[number].wheel = min(data[1] * 128 + data[0], 0x3FFF) - BEND_STEPS
            self._record_detuning(time, [number, *self._members(number)])
        elif kind == CONTROLLER:
            self._control(time, number, *data)
        elif kind == PROGRAM:
            self._choose_sound(self.channels[number], data[0])

    def _control(self, time: float, number: int, controller: int, value: int) -> None:
        channel = self.channels[number]
        if controller in _SILENCERS:
            for stopped in number, *self._members(number):
                self.histories[stopped].stops.append(time)
        parameter = channel.control(controller, value)
        if controller == _RESET_CONTROLLERS:
            for reset in number, *self._members(number):
                self.channels[reset].reset_controllers()
        elif parameter is None:
            return
        elif parameter == MPE_ZONE and number in (0, 15):
            self._set_zone(number, size=channel.parameters[MPE_ZONE] >> 7)
        elif parameter == BEND_RANGE and channel.manager is not None:
            for member in self._members(channel.manager):
                self.channels[member].parameters[BEND_RANGE] = channel.parameters[BEND_RANGE]
        self._record_detuning(time, _CHANNELS)

    def _set_zone(self, manager: int, size: int) -> None:
        """Give ``manager`` the ``size`` channels next to it, if need be from the other zone."""
        members = [number for number in _CHANNELS if 0 < abs(number - manager) <= size]
        for number, channel in enumerate(self.channels):
            if number in members:
                channel.manager = manager
                channel.parameters[BEND_RANGE] = _MPE_BEND_SEMITONES << 7
            elif channel.manager == manager or (size and number == manager):
                channel.manager = None
                channel.parameters[BEND_RANGE] = BEND_SEMITONES << 7

    def _choose_sound(self, channel: Channel, program: int) -> None:
        """A program change, which is when the bank that was selected takes effect."""
        if channel.bank is None:
            return
        if channel.bank in (_GM2_DRUM_BANK, _GM2_MELODY_BANK):
            channel.drums = channel.bank == _GM2_DRUM_BANK
        elif self._standard == "XG":
            channel.drums = channel.bank in _XG_DRUM_BANKS
        else:
            # GS keeps pitched sounds in XG's drum banks. Where a file names no standard, the program decides.
            is_kit = self._standard is None and channel.bank in _XG_DRUM_BANKS and program in _XG_KITS
            channel.drums = channel.rhythm_part or is_kit

    # System exclusive messages

    def receive_sysex(self, time: float, data: bytes) -> None:
        """Follow a system exclusive message, whichever device it addresses. Checksums are not checked."""
        is_roland = data.startswith(b"\x41")
        if not (data[:-1] if is_roland else data).isascii():  # Some programs write a checksum of 128.
            return
        match list(data):
            case [0x7E, _, 0x09, 1 | 2 | 3]:
                self._reset(time, "GM")
            case [0x7F, _, 0x04, 0x03, low, high]:
                self._fine_tuning = _fraction(high, low)
            case [0x7F, _, 0x04, 0x04, _, semitones]:
                self._coarse_tuning = semitones - CENTRE
            case [0x7E | 0x7F, _, 0x08, *message]:
                self._retune(message)
            case [0x41, _, 0x42, 0x12, high, middle, low, *values, _]:
                self._write_gs(time, [high, middle, low], values)
            case [0x43, device, 0x4C, high, middle, low, *values] if device >> 4 == 1:
                self._write_xg(time, [high, middle, low], values)
            case [0x43, device, 0x4C, _, _, high, middle, low, *values, _] if device >> 4 == 0:
                self._write_xg(time, [high, middle, low], values)
        self._record_detuning(time, _CHANNELS)

    def _retune(self, message: list[int]) -> None:
        """The MIDI Tuning Standard: a table of 128 keys after its name, single keys, or twelve classes."""
        match message:
            case [0x01, program, *rest]:
                self._retune([0x04, 0, program, *rest])
            case [0x02, program, *rest]:
                self._retune([0x07, 0, program, *rest])
            case [0x04, bank, program, *rest]:
                for key, pitch in enumerate(_groups(rest[16:], 3)[:128]):
                    self._retune([0x07, bank, program, 1, key, *pitch])
            case [0x07, bank, program, _, *changes]:
                for key, semitone, high, low in _groups(changes, 4):
                    if not semitone == high == low == 127:  # Which means no change.
                        self._tuning_tables[bank, program][key] = semitone + (high << 7 | low) / 2**14
            case [0x08, high, middle, low, *cents] if len(cents) == 12:
                self._set_scale(high << 14 | middle << 7 | low, [(cent - CENTRE) / 100 for cent in cents])
            case [0x09, high, middle, low, *pairs] if len(pairs) == 24:
                self._set_scale(
                    high << 14 | middle << 7 | low, [_fraction(*pair) for pair in _groups(pairs, 2)]
                )

    def _set_scale(self, channel_bits: int, scale: list[float]) -> None:
        for number, channel in enumerate(self.channels):
            if channel_bits >> number & 1:
                channel.scale = scale.copy()

    def _write_gs(self, time: float, start: list[int], values: list[int]) -> None:
        """Roland's parameters, at consecutive addresses from ``start``."""
        area, block, first = start
        channel = self.channels[_GS_CHANNELS[block & 0x0F]]
        for index, value in enumerate(values):
            match area, block >> 4, first + index:
                case 0x00 | 0x40, 0, 0x7F if block == 0:
                    self._reset(time, "GS")
                case 0x40, 0, 0x00 if block == 0 and len(values) >= 4:
                    self._fine_tuning = _master_tune(values[:4])
                case 0x40, 0, 0x05 if block == 0:
                    self._key_shift = value - CENTRE
                case 0x40, 1, 0x15:
                    channel.set_rhythm_part(value > 0)
                case 0x40, 1, 0x16:
                    channel.key_shift = value - CENTRE
                case 0x40, 1, address if 0x40 <= address < 0x4C:
                    channel.scale[address - 0x40] = (value - CENTRE) / 100
                case 0x40, 2, 0x10 if value >= CENTRE:
                    channel.parameters[BEND_RANGE] = (value - CENTRE) << 7

    def _write_xg(self, time: float, start: list[int], values: list[int]) -> None:
        """Yamaha's parameters, at consecutive addresses from ``start``."""
        area, part, first = start
        if part not in _CHANNELS:
            return
        channel = self.channels[part]
        for index, value in enumerate(values):
            match area, part, first + index:
                case 0x00, 0, 0x7E | 0x7F:
                    self._reset(time, "XG")
                case 0x00, 0, 0x00 if len(values) >= 4:
                    self._fine_tuning = _master_tune(values[:4])
                case 0x00, 0, 0x06:
                    self._key_shift = value - CENTRE
                case 0x08, _, 0x01:
                    channel.bank = value
                case 0x08, _, 0x03:
                    self._choose_sound(channel, value)
                case 0x08, _, 0x07:
                    channel.set_rhythm_part(value > 0)
                case 0x08, _, 0x08:
                    channel.key_shift = value - CENTRE
                case 0x08, _, 0x23 if value >= CENTRE:
                    channel.parameters[BEND_RANGE] = (value - CENTRE) << 7
                case 0x08, _, address if 0x41 <= address < 0x4D:
                    channel.scale[address - 0x41] = (value - CENTRE) / 100


def _groups(values: list[int], size: int) -> list[list[int]]:
    return [values[start : start + size] for start in range(0, len(values) - size + 1, size)]


def _fraction(high: int, low: int) -> float:
    """Fourteen bits that span a semitone to either side."""
    return ((high << 7 | low) - BEND_STEPS) / BEND_STEPS


def _master_tune(digits: list[int]) -> float:
    """GS and XG give four hexadecimal digits, in tenths of a cent about 0400."""
    return (sum(digit << shift for digit, shift in zip(digits, (12, 8, 4, 0), strict=True)) - 0x400) / 1000
