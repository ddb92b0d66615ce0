"""The options that ``generate`` and ``dichotic`` share."""

from typing import Annotated

from typer import Option

Corpus = Annotated[str, Option(metavar="NAME|DIR", help="Where the melodies and fragments come from.")]
Sizes = Annotated[
    str | None, Option("--K", metavar="short|long|N|A-B", help="Fragment lengths. Default: the range of D.")
]
Search = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="nelder-mead (the paper's), exhaustive, beam or random. "
        "Default: nelder-mead; for long, exhaustive; to steer the gain, beam.",
    ),
]
BeamWidth = Annotated[int | None, Option(metavar="N", help="Paths that the beam keeps. Default: 16.")]
Target = Annotated[float | None, Option(metavar="BITS", help="Steer gain_bits to this value.")]
Minimise = Annotated[bool, Option("--minimise", help="Make the dullest continuation.")]
Range = Annotated[
    str, Option("--range", metavar="corpus|original|LO-HI", help="Pitch range of the new notes.")
]
MaxLeap = Annotated[float | None, Option(metavar="N", help="Largest leap to a new note, in semitones.")]
InKey = Annotated[bool, Option("--in-key", help="Keep to the scale of the original's key.")]
Key = Annotated[str | None, Option(metavar="NAME", help="Keep to the scale of this key, such as 'G minor'.")]
NaturalMinor = Annotated[bool, Option("--natural-minor", help="In a minor key, forbid the leading note.")]
Transpose = Annotated[
    bool, Option(help="Move the fragments by octaves to the register of a melody from outside the corpus.")
]
NoReuse = Annotated[bool, Option("--no-reuse", help="Use no fragment twice in a melody.")]
Onset = Annotated[int | None, Option(metavar="N", help="Notes of the original to keep. Default: half.")]
Length = Annotated[int | None, Option(metavar="N", help="New notes. Default: as many as they replace.")]
MinMusicality = Annotated[
    float | None, Option(metavar="X", help="Find the most surprising melody with at least this musicality.")
]
Musicality = Annotated[bool, Option("--musicality", help="Report the musicality of each new melody.")]
NotesPerSecond = Annotated[float | None, Option(metavar="N", help="The even rate of the notes. Default: 7.")]
KeepRhythm = Annotated[bool, Option("--keep-rhythm", help="Play the original's rhythm, not an even rate.")]
SampleRate = Annotated[int, Option(metavar="HZ", help="Sample rate of the sound.")]
SoundFont = Annotated[str | None, Option(metavar="FILE", help="A SoundFont to play from (needs FluidSynth).")]
