"""The one way that a function becomes a Numba kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[F], F]:
    def compile_lazily(function: F) -> F:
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
