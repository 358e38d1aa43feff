"""High dynamic range brought down to what the networks were trained on.

FFmpeg's scaler can do this too, but it takes seconds to start and clips highlights.
"""

from functools import cache

import numpy as np
from av.video.reformatter import ColorTrc
from PIL import Image, ImageFilter

HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)

_WHITE_NITS = 203  # diffuse white, by ITU-R BT.2408
_KNEE = 0.6  # light below this share of white is kept as it is
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
_TABLE_SIDE = 52


def tone_map(pixels: np.ndarray, transfer: int) -> np.ndarray:
    """uint8 [H, W, 3] BT.2100 signal -> uint8 [H, W, 3] BT.709."""
    return np.array(Image.fromarray(pixels).filter(_table(transfer)))


@cache
def _table(transfer: int) -> ImageFilter.Color3DLUT:
    signal = np.indices((_TABLE_SIDE,) * 3).reshape(3, -1)[::-1].T / (_TABLE_SIDE - 1)  # [N, 3], red fastest
    nits = _pq_nits(signal) if transfer == ColorTrc.SMPTE2084 else _hlg_nits(signal)
    light = np.maximum(0, nits @ _BT2020_TO_BT709.T / _WHITE_NITS)
    # Highlights roll off by their brightest channel, which keeps their hue.
    peak = np.maximum(light.max(-1, keepdims=True), _KNEE)
    rolled = 1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)
    return ImageFilter.Color3DLUT(_TABLE_SIDE, ((light * rolled / peak) ** (1 / 2.4)).astype(np.float32))


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    power = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    """On the nominal display of 1,000 nits."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * (scene @ _BT2020_LUMINANCE)[:, None] ** 0.2 * scene
