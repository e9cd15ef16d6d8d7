"""HED on a reconstructed image or a picture."""

from pathlib import Path

import numpy as np
import torch

from .loading import device_for, loaded

MOST_PIXELS = 2048 * 2048


def find_edges(image: np.ndarray, path: Path) -> np.ndarray:
    if image.size > MOST_PIXELS:
        raise ValueError(
            f"hed takes up to {MOST_PIXELS:,} pixels, not {image.size:,}; shrink the image or "
            "use sobel."
        )
    span = np.ptp(image)
    if span <= 1e-6 * np.abs(image).max():
        return np.zeros(image.shape)
    scaled = torch.from_numpy(np.ascontiguousarray((image - image.min()) / span, np.float32))
    device = device_for(image.size)
    with torch.inference_mode():
        return loaded(path, device)(scaled[None, None].to(device))[0, 0].cpu().numpy().astype(float)
