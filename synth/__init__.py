"""Stimuli, models and listening studies for musical surprisal, attention and speech-to-song.

Each command of the ``synth`` program is one function here. They load on first use, so importing the package
is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from synth.errors import BatchError, SynthError

if TYPE_CHECKING:
    from synth.audio.render import render_melody as render_melody
    from synth.audio.sound import Sound as Sound
    from synth.audio.sound import read_sound as read_sound
    from synth.audio.sound import write_sound as write_sound
    from synth.drex import surprisal as surprisal
    from synth.learn.models import load_model as load_model
    from synth.melody import Melody as Melody
    from synth.melody.corpus import load_corpus as load_corpus
    from synth.melody.corpus import load_melody as load_melody
    from synth.parallel import cluster as cluster
    from synth.workflows.corpus import fetch_corpus as fetch_corpus
    from synth.workflows.corpus import list_corpora as list_corpora
    from synth.workflows.corpus import show_corpus as show_corpus
    from synth.workflows.dichotic.build import dichotic as dichotic
    from synth.workflows.doctor import doctor as doctor
    from synth.workflows.generation.generate import generate as generate
    from synth.workflows.generation.generate import remake as remake
    from synth.workflows.render import render as render
    from synth.workflows.scoring.find import find as find
    from synth.workflows.scoring.score import score as score
    from synth.workflows.similarity import similarity as similarity
    from synth.workflows.similarity import similarity_matrix as similarity_matrix
    from synth.workflows.similarity import similarity_pairs as similarity_pairs
    from synth.workflows.study.analysis import analyse_study as analyse_study
    from synth.workflows.study.analysis import simulate_study as simulate_study
    from synth.workflows.study.manage import export_study as export_study
    from synth.workflows.study.manage import new_study as new_study
    from synth.workflows.study.manage import serve_study as serve_study
    from synth.workflows.study.manage import study_status as study_status
    from synth.workflows.surprisal.run import surprisal_reports as surprisal_reports
    from synth.workflows.surprisal.run import surprisal_table as surprisal_table
    from synth.workflows.training.classifiers import train_illusion as train_illusion
    from synth.workflows.training.classifiers import train_musicality as train_musicality
    from synth.workflows.training.similarity import train_similarity as train_similarity
    from synth.workflows.transcription.autotune import autotune as autotune
    from synth.workflows.transcription.fit import fit_transcription as fit_transcription
    from synth.workflows.transcription.transcribe import transcribe as transcribe

__version__ = "0.1.0"

_HOMES = {
    "Melody": "melody",
    "Sound": "audio.sound",
    "analyse_study": "workflows.study.analysis",
    "autotune": "workflows.transcription.autotune",
    "cluster": "parallel",
    "dichotic": "workflows.dichotic.build",
    "doctor": "workflows.doctor",
    "export_study": "workflows.study.manage",
    "fetch_corpus": "workflows.corpus",
    "find": "workflows.scoring.find",
    "fit_transcription": "workflows.transcription.fit",
    "generate": "workflows.generation.generate",
    "list_corpora": "workflows.corpus",
    "load_corpus": "melody.corpus",
    "load_melody": "melody.corpus",
    "load_model": "learn.models",
    "new_study": "workflows.study.manage",
    "read_sound": "audio.sound",
    "remake": "workflows.generation.generate",
    "render": "workflows.render",
    "render_melody": "audio.render",
    "score": "workflows.scoring.score",
    "serve_study": "workflows.study.manage",
    "show_corpus": "workflows.corpus",
    "similarity": "workflows.similarity",
    "similarity_matrix": "workflows.similarity",
    "similarity_pairs": "workflows.similarity",
    "simulate_study": "workflows.study.analysis",
    "study_status": "workflows.study.manage",
    "surprisal": "drex",
    "surprisal_reports": "workflows.surprisal.run",
    "surprisal_table": "workflows.surprisal.run",
    "train_illusion": "workflows.training.classifiers",
    "train_musicality": "workflows.training.classifiers",
    "train_similarity": "workflows.training.similarity",
    "transcribe": "workflows.transcription.transcribe",
    "write_sound": "audio.sound",
}

__all__ = ["BatchError", "SynthError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'synth' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"synth.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
