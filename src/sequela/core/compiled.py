"""The one way that a function becomes a Numba kernel."""

import tempfile
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from sequela.core.sources import source_digest

F = TypeVar("F", bound=Callable[..., Any])

# Numba tests a cache folder with a temporary file. On Windows, where the install is read-only, older Pythons
# try two billion names before they give up. This is the limit that newer ones have.
tempfile.TMP_MAX = min(tempfile.TMP_MAX, 20)  # type: ignore[misc]


def _compiler(**options: Any) -> Callable[[F], F]:
    def compile_lazily(function: F) -> F:
        # Numba notices a change to a kernel's own file, but not to the callees, constants and named tuples
        # that it took from others, so an upgrade would keep running old code. It files a kernel by this name.
        function.__qualname__ += f"_{source_digest(function.__module__)[:12]}"
        # Left unset, `fastmath` is inherited from whichever kernel happens to call this one first.
        common = {"nogil": True, "error_model": "numpy", "fastmath": False, **options}
        try:
            return cast(F, numba.njit(cache=True, **common)(function))
        except RuntimeError:  # Numba found no writable folder for its cache.
            return cast(F, numba.njit(**common)(function))

    return compile_lazily


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and release the GIL so that workers can be threads."""
    return _compiler()(function)


def bare_kernel(function: F) -> F:
    """A kernel that allocates nothing, so that arrays pass through it without reference counting."""
    return _compiler(_nrt=False)(function)


def vector_kernel(function: F) -> F:
    """A kernel whose sums may be reordered so that they vectorise. NaN and infinity keep their meaning."""
    # Otherwise the run that compiles it calls one copy, and later runs call another whose sums round
    # differently. An optimiser blows that up into visibly different predictions.
    return _compiler(forceinline=True, fastmath={"reassoc", "contract", "arcp", "nsz"})(function)


def inlined(function: F) -> F:
    """A few lines that kernels call in their innermost loops. It may not allocate either."""
    return _compiler(forceinline=True, _nrt=False)(function)
