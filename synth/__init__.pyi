# The public names, and where each lives. Type checkers and the lazy loader both read this list.

from .audio.inputs import read_sound as read_sound
from .audio.inputs import write_sound as write_sound
from .audio.render import render_melody as render_melody
from .audio.sound import Sound as Sound
from .errors import BatchError as BatchError
from .errors import SynthError as SynthError
from .expectation.listener import Listener as Listener
from .expectation.surprisal import surprisal as surprisal
from .expectation.surprisal import surprisal_reports as surprisal_reports
from .expectation.surprisal import surprisal_table as surprisal_table
from .installation import doctor as doctor
from .intonation.similarity import similarity as similarity
from .intonation.similarity import similarity_matrix as similarity_matrix
from .intonation.similarity import similarity_pairs as similarity_pairs
from .intonation.train import train_similarity as train_similarity
from .learn.models import load_model as load_model
from .melody import Melody as Melody
from .melody.catalogue import fetch_corpus as fetch_corpus
from .melody.catalogue import list_corpora as list_corpora
from .melody.corpus import load_corpus as load_corpus
from .melody.corpus import load_melody as load_melody
from .melody.corpus import show_corpus as show_corpus
from .parallel import cluster as cluster
from .scoring.find import find as find
from .scoring.score import score as score
from .scoring.training.train import train_illusion as train_illusion
from .scoring.training.train import train_musicality as train_musicality
from .stimuli.compose.build import compose as compose
from .stimuli.compose.build import recompose as recompose
from .stimuli.dichotic.build import dichotic as dichotic
from .stimuli.generate import generate as generate
from .stimuli.generate import remake as remake
from .stimuli.render import render as render
from .study.analyse import analyse_study as analyse_study
from .study.analyse import simulate_study as simulate_study
from .study.backup import backup_study as backup_study
from .study.create import new_study as new_study
from .study.erase import erase_participant as erase_participant
from .study.export import export_study as export_study
from .study.server import serve_study as serve_study
from .study.status import study_status as study_status
from .transcription.autotune import autotune as autotune
from .transcription.refit import fit_transcription as fit_transcription
from .transcription.transcribe import transcribe as transcribe

__version__: str
