"""Lossless images, written for speed: with OpenCV's encoder, they alone would take as long as a head does."""

import struct
from collections.abc import Callable, Mapping

import numpy as np
from isal import isal_zlib
from jaxtyping import UInt8

from headsmith.core.background import threads
from headsmith.core.images import PNG_SIGNATURE

Image = UInt8[np.ndarray, "rows columns *channels"]
"""Grey, RGB or RGBA."""

ImageMaker = Callable[[], Image]
"""An image that is not packed until it is needed, so that few are in memory at once."""

ENCODER_THREADS = 2
COLOR_TYPES = {(): 0, (3,): 2, (4,): 6}
UP_FILTER, AVERAGE_FILTER = 2, 3
LEVEL = 2
BAND_BYTES, BAND_THREADS = 2**21, 2
ZLIB_HEADER = b"\x78\x5e"


def encode_png(image: Image) -> bytes:
    """A PNG deflated by ISA-L: as small as OpenCV's, in a third of the time."""
    header = struct.pack(">IIBB3x", image.shape[1], image.shape[0], 8, COLOR_TYPES[image.shape[2:]])
    pieces = [PNG_SIGNATURE]
    for kind, content in (b"IHDR", header), (b"IDAT", _deflate(_filter(image).ravel().data)), (b"IEND", b""):
        checksum = isal_zlib.crc32(content, isal_zlib.crc32(kind))
        pieces += [len(content).to_bytes(4), kind, content, checksum.to_bytes(4)]
    return b"".join(pieces)


def encode_pngs(images: Mapping[str, ImageMaker]) -> dict[str, bytes]:
    """Encode images side by side. Names that share one maker share one encoding."""
    makers = list(dict.fromkeys(images.values()))
    with threads(ENCODER_THREADS) as pool:
        encoded = dict(zip(makers, pool.map(lambda make: encode_png(make()), makers), strict=True))
    return {name: encoded[make] for name, make in images.items()}


def _filter(image: Image) -> UInt8[np.ndarray, "rows bytes"]:
    """Each byte less a prediction, after a column that names the predictor.

    The mean of two neighbours suits grainy colour and normals. The row above keeps data maps' few levels few.
    """
    rows = image.reshape(len(image), -1)
    filtered = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = UP_FILTER, rows[0]
    predicted = rows[:-1]
    if image.shape[2:] == (3,):
        filtered[1:, 0], predicted = AVERAGE_FILTER, filtered[1:, 1:]
        left, above, mean = rows[1:, :-3], rows[:-1, 3:], predicted[:, 3:]
        predicted[:, :3] = rows[:-1, :3] >> 1
        # The mean rounded down, without leaving 8 bits.
        np.bitwise_xor(left, above, out=mean)
        mean >>= 1
        mean += left & above
    np.subtract(rows[1:], predicted, out=filtered[1:, 1:])
    return filtered


def _deflate(content: memoryview) -> bytes:
    """One zlib stream, of bands that are compressed side by side."""
    starts = range(0, len(content), BAND_BYTES)
    with threads(min(len(starts), BAND_THREADS)) as pool:
        bands = pool.map(lambda at: _deflate_band(content[at : at + BAND_BYTES], at == starts[-1]), starts)
        checksum = isal_zlib.adler32(content)
        return b"".join([ZLIB_HEADER, *bands, checksum.to_bytes(4)])


def _deflate_band(content: memoryview, is_last: bool) -> bytes:
    # ISA-L's fast loop mixes a memory address into its hash table when it is given a stream's first byte.
    # Flushing that byte on its own keeps the output the same in every thread and process.
    stream = isal_zlib.compressobj(LEVEL, wbits=-isal_zlib.MAX_WBITS)
    first = stream.compress(content[:1]) + stream.flush(isal_zlib.Z_SYNC_FLUSH)
    ending = isal_zlib.Z_FINISH if is_last else isal_zlib.Z_SYNC_FLUSH
    return b"".join([first, stream.compress(content[1:]), stream.flush(ending)])
