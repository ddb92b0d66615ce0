"""Downloading a named corpus."""

import logging
from pathlib import Path

import pooch
import requests

from synth.errors import SynthError
from synth.melody.named import Definition
from synth.parallel import report_progress

_TIMEOUT_S = 30


def download(corpus: Definition, url: str) -> list[Path]:
    """Fetch from ``url`` the files that the cache lacks, and return them. Only a verified file is kept."""
    missing = corpus.missing()
    pooch.get_logger().setLevel(logging.WARNING)
    for done, name in enumerate(missing, 1):
        address = f"{url.rstrip('/')}/{name}"
        try:
            pooch.retrieve(
                address,
                f"sha256:{corpus.sha256[name]}",
                fname=name,
                path=corpus.folder,
                downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_S),
            )
        except requests.RequestException as error:
            raise SynthError(
                f"{address}: {_cause(error)}; check the address and connection, and try again"
            ) from error
        except ValueError as error:
            raise SynthError(
                f"{address}: has the wrong checksum and was discarded; try again, or use another `url`"
            ) from error
        except OSError as error:
            raise SynthError(
                f"{corpus.folder}: cannot be written ({error.strerror or 'no permission'}); "
                "free some space, or set SYNTH_CACHE to another folder"
            ) from error
        report_progress("Downloading", done, len(missing))
    return [corpus.folder / name for name in missing]


def _cause(error: requests.RequestException) -> str:
    if error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer broke off"
    return "is not an http or https address" if isinstance(error, ValueError) else "cannot be reached"
