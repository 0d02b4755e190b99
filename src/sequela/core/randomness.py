"""A random stream that kernels carry explicitly."""

import numpy as np
from numpy.typing import NDArray

from sequela.core.compiled import inlined

Stream = NDArray[np.uint64]


def new_stream(seed: int) -> Stream:
    """The state of a SplitMix64 generator, to pass to `uniform` and `below` inside kernels."""
    return np.asarray(np.random.SeedSequence(seed).generate_state(1, np.uint64), dtype=np.uint64)


@inlined
def random_bits(stream: Stream) -> np.uint64:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    return float(np.int64(random_bits(stream) >> np.uint64(11))) * 2.0**-53


@inlined
def below(stream: Stream, limit: int) -> int:
    """An integer in [0, limit), for a limit under 2**32."""
    return int(np.int64(((random_bits(stream) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)))
