"""One channel of a synthesiser: its settings, and what its controllers do to them."""

from dataclasses import dataclass, field

BEND_SEMITONES = 2
#: The wheel's travel to either side. It is also the centre of any 14-bit value.
BEND_STEPS = 8192
#: The centre of a 7-bit value.
CENTRE = 64

DATA_HIGH, DATA_LOW, RPN_LOW, RPN_HIGH = 6, 38, 100, 101
_BANK, _INCREMENT, _DECREMENT, _NRPN_LOW, _NRPN_HIGH, _MONO, _POLY = 0, 96, 97, 98, 99, 126, 127

#: Registered parameters, by their 14-bit numbers.
BEND_RANGE, _FINE_TUNING, _COARSE_TUNING, _TUNING_PROGRAM, _TUNING_BANK, MPE_ZONE = 0, 1, 2, 3, 4, 6
_NO_PARAMETER = 0x3FFF


@dataclass
class Channel:
    """Settings as they are after a reset. Intervals are in semitones."""

    #: Whether the channel is set aside for drums, and whether they are what it plays at present.
    rhythm_part: bool
    drums: bool
    bank: int | None = None
    mono: bool = False
    wheel: int = 0
    key_shift: int = 0
    #: How far each pitch class, from C, is from equal temperament.
    scale: list[float] = field(default_factory=lambda: [0.0] * 12)
    #: The channel whose wheel and tuning also move this one, if this is a member of an MPE zone.
    manager: int | None = None
    #: The 14-bit value of each registered parameter.
    parameters: dict[int, int] = field(
        default_factory=lambda: {
            BEND_RANGE: BEND_SEMITONES << 7,
            _FINE_TUNING: BEND_STEPS,
            _COARSE_TUNING: CENTRE << 7,
            _TUNING_PROGRAM: 0,
            _TUNING_BANK: 0,
            MPE_ZONE: 0,
        }
    )
    _selected: int = _NO_PARAMETER
    _registered: bool = True
    _data_low: int = 0

    @property
    def transposition(self) -> int:
        """The coarse tuning."""
        return (self.parameters[_COARSE_TUNING] >> 7) - CENTRE

    @property
    def tuning_table(self) -> tuple[int, int]:
        """The bank and program of the table that gives each key its pitch."""
        return self.parameters[_TUNING_BANK] >> 7, self.parameters[_TUNING_PROGRAM] >> 7

    @property
    def detuning(self) -> float:
        """How far the wheel and the tuning move a sounding note."""
        semitones, cents = divmod(self.parameters[BEND_RANGE], 128)
        step = (semitones + cents / 100) / BEND_STEPS
        bend = self.wheel * step
        # At most ranges no position gives a whole semitone exactly, so the nearest stands for it.
        if abs(bend - round(bend)) < step / 2:
            bend = round(bend)
        return bend + self.transposition + (self.parameters[_FINE_TUNING] - BEND_STEPS) / BEND_STEPS

    def set_rhythm_part(self, drums: bool) -> None:
        """Set the channel aside for drums, or for pitched sounds."""
        self.rhythm_part = self.drums = drums
        self.bank = None

    def reset_controllers(self) -> None:
        """Centre the wheel and select no parameter. Tuning, bend range and bank stay."""
        self.wheel, self._selected = 0, _NO_PARAMETER

    def control(self, number: int, value: int) -> int | None:
        """Follow a controller, and return the registered parameter that it set, if any."""
        if number in (RPN_HIGH, RPN_LOW):
            high, low = divmod(self._selected, 128)
            value = min(value, 127)
            self._selected = value << 7 | low if number == RPN_HIGH else high << 7 | value
            self._registered, self._data_low = True, 0
        elif number in (_NRPN_HIGH, _NRPN_LOW):
            self._registered = False
        elif number in (_MONO, _POLY):
            self.mono = number == _MONO
        elif value > 127:
            return None
        elif number == _BANK:
            self.bank = value
        elif number in (DATA_HIGH, DATA_LOW, _INCREMENT, _DECREMENT):
            return self._enter(number, value)
        return None

    def _enter(self, number: int, value: int) -> int | None:
        parameter = self._selected
        if not self._registered or parameter not in self.parameters:
            return None
        setting = self.parameters[parameter]
        if number == DATA_HIGH:
            setting = value << 7 | self._data_low
        elif number == DATA_LOW:
            setting, self._data_low = setting & ~0x7F | value, value
        else:
            sign = 1 if number == _INCREMENT else -1
            if parameter == BEND_RANGE:
                semitones, cents = divmod(100 * (setting >> 7) + (setting & 0x7F) + sign, 100)
                setting = semitones * 128 + cents
            else:
                setting += sign if parameter == _FINE_TUNING else sign * 128
        self.parameters[parameter] = min(max(setting, 0), 0x3FFF)
        return parameter
