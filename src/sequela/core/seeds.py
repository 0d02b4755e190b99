"""Seeds derived from names."""

import hashlib


def derive_seed(seed: int, name: str) -> int:
    """A seed below 2**31 that depends only on another seed and a name, never on the order of work."""
    digest = hashlib.blake2b(f"{seed}/{name}".encode(), digest_size=4).digest()
    return int.from_bytes(digest, "little") >> 1
