"""The random families. Shipped networks were trained on them, so a seed's patterns never change."""

import numpy as np

# Always drawn in whole blocks, so that a smaller count is exactly a prefix of a larger one.
_BLOCK = 32


def white(shape: tuple[int, int], count: int, seed: int) -> np.ndarray:
    pixels = shape[0] * shape[1]
    words = np.random.PCG64(seed).random_raw((count, -(-pixels // 64)))
    bits = np.unpackbits(np.asarray(words, "<u8").view(np.uint8), axis=1, count=pixels)
    return bits.reshape(count, *shape)


def pink(shape: tuple[int, int], count: int, seed: int, exponent: float) -> np.ndarray:
    generator = np.random.default_rng(seed)
    patterns = np.empty((count, *shape), np.uint8)
    for start in range(0, count, _BLOCK):
        patterns[start : start + _BLOCK] = _grey(generator, shape, exponent)[: count - start] > 0
    return patterns


def orthonormal_pink(shape: tuple[int, int], count: int, seed: int, exponent: float) -> np.ndarray:
    """Gram-Schmidt on a flat field and grey pink fields; each gives its two signs in 8-bit grey."""
    generator = np.random.default_rng(seed)
    pixels, needed = shape[0] * shape[1], -(-count // 2)
    basis = np.empty((min(pixels, needed + _BLOCK), pixels))
    for start in range(0, needed, _BLOCK):
        block = _grey(generator, shape, exponent).reshape(_BLOCK, pixels)[: pixels - start]
        if start == 0:
            block[0] = 1
        for _ in range(2):  # The second pass removes what rounding left of the first.
            block -= block @ basis[:start].T @ basis[:start]
        vectors, triangle = np.linalg.qr(block.T)
        basis[start : start + _BLOCK] = (vectors * np.copysign(1, triangle.diagonal())).T
    fields = basis[:needed]
    fields = np.rint(255 * fields / np.abs(fields).max(axis=1, keepdims=True)).astype(np.int16)
    parts = np.stack([fields, -fields], axis=1).clip(0) / np.float32(255)
    return parts.reshape(-1, *shape)[:count]


def _grey(generator: np.random.Generator, shape: tuple[int, int], exponent: float) -> np.ndarray:
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    frequency[0, 0] = 1
    amplitude = frequency**-exponent
    amplitude[0, 0] = 0
    spectrum = np.fft.rfft2(generator.standard_normal((_BLOCK, *shape)))
    return np.fft.irfft2(spectrum * amplitude, shape)
