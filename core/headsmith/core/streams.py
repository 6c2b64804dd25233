"""Random streams. Each aspect of a head has its own, so changing one control leaves the rest alone."""

import hashlib

import numpy as np

# The largest integer that JSON readers in every language hold exactly.
MAX_SEED = 2**53 - 1


def derive_seed(seed: int, aspect: str) -> int:
    """A seed for one named aspect, unrelated to that of any other."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{aspect}".encode()).digest()[:8]) & MAX_SEED


def stream(seed: int, aspect: str) -> np.random.Generator:
    """The random numbers of one named aspect."""
    return np.random.Generator(np.random.PCG64(derive_seed(seed, aspect)))
