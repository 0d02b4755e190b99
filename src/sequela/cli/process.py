"""Settings for a process that runs one command and ends. A program that imports Sequela keeps its own."""

import atexit
import codecs
import gc
import importlib
import io
import os
import sys
from contextlib import suppress

_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_PLAIN_SIGNS = str.maketrans({"−": "-", "–": "-", "²": "2", "×": "x", "…": "..."})


def prepare_process(command: str) -> None:
    codecs.register_error("sequela", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="sequela")
    # The workers are the parallel part. Left alone, each BLAS starts a spinning thread for every core.
    for name in _BLAS_THREADS:
        os.environ.setdefault(name, "1")
    # The libraries define several hundred thousand objects that never become garbage. Searching them for
    # cycles, while importing and again at exit, takes a fifth of a prediction's time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if command == "predict":
        _load_numba_without_blas()


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """For what a code page lacks, as when Windows redirects the output. An escaped minus reads as digits."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


def _load_numba_without_blas() -> None:
    """Numba imports SciPy's linear algebra just to learn if it could speed up `np.convolve`."""
    hidden = "scipy.linalg"
    if hidden not in sys.modules:
        sys.modules[hidden] = None  # type: ignore[assignment]
        with suppress(ImportError):
            importlib.import_module("numba.np.arraymath")
        del sys.modules[hidden]
