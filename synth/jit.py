"""Numba compilation, with its cache in synth's own folder, which may be stale, damaged or read-only."""

import hashlib
import inspect
import logging
import pickle
import shutil
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name
from numba.core import event
from numba.extending import intrinsic, typeof_impl

from synth.errors import SynthError
from synth.files import cache_dir, check_folder

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)

# Multiplying and adding may be fused. NaN and infinity keep their meaning.
_njit: Any = partial(cast(Any, numba.njit), error_model="numpy", fastmath={"contract", "nsz"})

#: Wraps a constant argument in compiled code, since Numba compiles a function again for each literal.
variable: Any = np.int64

_COMPILING = "Compiling for this machine. That takes a few seconds, and later runs skip it."


@cache
def _say_once(level: int, message: str) -> None:
    log.log(level, message)


def _report_unsaved() -> None:
    cure = "so each run compiles; set SYNTH_CACHE elsewhere"
    _say_once(logging.WARNING, f"{cache_dir()}: is full or read-only, {cure}")


class _CompilingNotice(event.Listener):
    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func.__module__.startswith("synth."):
            _say_once(logging.INFO, _COMPILING)

    def on_end(self, compiling: Any) -> None:
        """There is nothing more to say."""


event.register("numba:compile", _CompilingNotice())


@cache
def _cache_folder(package: Path) -> Path:
    """Numba notices changes to a function's own file, but not to the files of the functions that it calls."""
    sources = b"".join(path.read_bytes() for path in [Path(__file__), *sorted(package.glob("*.py"))])
    name = f"{numba.__version__}-{get_host_cpu_name()}-{hashlib.sha256(sources).hexdigest()[:16]}"
    return cache_dir().absolute() / "compiled" / name


class _Kernel:
    """A compiled function. Once the cache has failed for one, all do without it, as they call each other."""

    cache_works = True

    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder = _cache_folder(Path(inspect.getfile(function)).parent)
        self._uncached = self._cached = _njit(nogil=True)(function)
        config: Any = numba.config
        users_folder, config.CACHE_DIR = config.CACHE_DIR, str(self._folder)
        try:
            check_folder(self._folder)
            self._cached = _njit(nogil=True, cache=True)(function)
        except (SynthError, RuntimeError):  # The second is Numba's, when it can write nowhere.
            _report_unsaved()
        finally:
            config.CACHE_DIR = users_folder

    @property
    def compiled(self) -> Any:
        return self._cached if _Kernel.cache_works else self._uncached

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.compiled(*arguments)
        except (pickle.UnpicklingError, EOFError):
            shutil.rmtree(self._folder, ignore_errors=True)
        except OSError:
            _report_unsaved()
        _Kernel.cache_works = False
        return self.compiled(*arguments)


@typeof_impl.register(_Kernel)
def _type_of_kernel(kernel: _Kernel, context: Any) -> Any:
    """Let compiled code call a kernel too."""
    return numba.typeof(kernel.compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk, and runs without the interpreter's lock."""
    return cast(Function, _Kernel(function))


def inline(function: Function) -> Function:
    """A small function whose body is compiled as part of each caller."""
    return cast(Function, numba.njit(inline="always")(function))


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, _njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)(function))


@cast(Any, intrinsic)
def borrowed(_: Any, array: Any) -> Any:
    """``array`` without the counting of references to it and its slices. The caller must keep it alive."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        owner = context.data_model_manager[array].get_field_position("meminfo")
        return builder.insert_value(values[0], values[0].type.elements[owner](None), owner)

    return array(array), build
