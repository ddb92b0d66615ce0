"""The Melody type; reading and writing scores; corpora."""

from synth.melody.melody import NOTES_PER_SECOND, Melody, check_rate

__all__ = ["NOTES_PER_SECOND", "Melody", "check_rate"]
