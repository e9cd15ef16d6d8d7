"""Random changes to objects, light and readings, a batch at a time on the training device.

Nothing here waits for the device or copies to it, so that a CUDA graph can record it.
Images are (batch, 1, rows, columns).
"""

import torch
from torch import Tensor
from torch.nn import functional

from ..drivers.simulation.scenes import Shape
from .objects import Objects


class ObjectSampler:
    """Draws batches of objects, and gives the validation objects unchanged."""

    def __init__(
        self, objects: Objects, shape: Shape, realistic: bool, device: torch.device
    ) -> None:
        self.shape, self.realistic = shape, realistic
        self.digits, self.placed = objects.digits, objects.placed
        self.pool = torch.from_numpy(objects.training).to(device)
        self.validation = self._enlarge(
            torch.from_numpy(objects.validation).to(device)[:, None] / 255
        )

    def draw(self, count: int) -> Tensor:
        return self.take(torch.randint(len(self.pool), (count,), device=self.pool.device))

    def take(self, indices: Tensor) -> Tensor:
        images = self.pool[indices][:, None] / 255
        if not self.realistic:
            return self._enlarge(images)
        if self.digits:
            return _misplace(_restroke(images), self.shape)
        return _nudge(images) if self.placed else mirror(images, 0.08)

    def _enlarge(self, images: Tensor) -> Tensor:
        return functional.interpolate(images, self.shape, mode="bilinear", antialias=True)


def uniform(like: Tensor, low: float = 0.0, high: float = 1.0) -> Tensor:
    """One random number for each sample of a batch, shaped to broadcast."""
    shape = (len(like),) + (1,) * (like.ndim - 1)
    return low + (high - low) * torch.rand(shape, device=like.device)


def sometimes(like: Tensor, probability: float) -> Tensor:
    return uniform(like) < probability


def mirror(images: Tensor, probability: float) -> Tensor:
    for axis in (-1, -2):
        images = torch.where(sometimes(images, probability), images.flip(axis), images)
    if images.shape[-1] == images.shape[-2]:
        images = torch.where(sometimes(images, probability), images.mT, images)
    return images


def illuminate(images: Tensor, floor: float) -> Tensor:
    """Light that falls off around some point, on an object whose black lets up to `floor` pass."""
    y, x = _coordinates(images, images.shape[-2:])
    distance = (y - uniform(images, -0.7, 0.7)) ** 2 + (x - uniform(images, -0.7, 0.7)) ** 2
    falloff = 0.5 * uniform(images) ** 3 * sometimes(images, 0.55)
    black = floor * uniform(images) ** 2.5 * sometimes(images, 0.3)
    return (black + (1 - black) * images) * (-falloff * distance).exp()


def vary_contrast(images: Tensor) -> Tensor:
    """Some objects get a second, faint one beside them, some a glint, and a few vanish."""
    faint = uniform(images, 0.1, 0.55) * sometimes(images, 0.4) * images.roll(1, 0)
    images = torch.where(sometimes(images, 0.6), images.maximum(faint), images + faint)
    y, x = _coordinates(images, images.shape[-2:])
    distance = (y - uniform(images, -1, 1)).abs().maximum((x - uniform(images, -1, 1)).abs())
    glint = (distance < uniform(images, 0.02, 0.07)) * sometimes(images, 0.12)
    images = torch.where(glint, uniform(images, 0.7, 2.7).exp(), images)
    return torch.where(sometimes(images, 0.08), 1.0, images)


def widen(images: Tensor) -> Tensor:
    """Two and a half times as wide and as high, by reflection."""
    down, across = (3 * side // 4 for side in images.shape[-2:])
    return functional.pad(images, (across, across, down, down), "reflect")


def magnified_mask(images: Tensor) -> Tensor:
    """The middle of each image, enlarged and cut at half its range, often on a plain ground."""
    y, x = _coordinates(images, images.shape[-2:])
    zoom = uniform(images, 0.0, 2.2).exp()
    across, down = (axis / zoom + uniform(images, -0.3, 0.3) for axis in (x + 0 * y, y + 0 * x))
    grid = torch.cat([across, down], 1).permute(0, 2, 3, 1)
    enlarged = functional.grid_sample(images, grid, align_corners=False)
    middle = (images.amin((-2, -1), keepdim=True) + images.amax((-2, -1), keepdim=True)) / 2
    mask = (enlarged > middle) & (y.abs().maximum(x.abs()) < uniform(images, 0.1, 1.6))
    return vary_contrast((mask ^ sometimes(images, 0.5)).float())


def soften(images: Tensor) -> Tensor:
    """A few objects get edges some pixels wide, as they have under patterns finer than the lens."""
    return torch.where(sometimes(images, 0.1), _blur(images, uniform(images, 0.6, 2.0)), images)


def defocus(images: Tensor, most: float) -> Tensor:
    """Half of the images are blurred, by up to `most` pixels and mostly by little."""
    return _blur(
        images, 0.05 + sometimes(images, 0.5) * (0.2 + (most - 0.25) * uniform(images) ** 3)
    )


def add_noise(readings: Tensor, level: Tensor, typical: float) -> Tensor:
    """Gaussian noise whose size over `level` varies from scan to scan around `typical`."""
    size = typical * torch.randn_like(level).mul(1.1).clamp(max=3.5).exp()
    size = size * torch.where(torch.rand_like(level) < 0.08, 0.1 * torch.rand_like(level) ** 2, 1)
    return readings + size * level * torch.randn_like(readings)


def bench_errors(ideal: Tensor, noise: Tensor) -> Tensor:
    """On some scans the noise comes in bursts, and on some the gain wavers by a few per cent.

    Both tensors are (sets, scans, modes). The largest mode is the mean light, which is spared.
    """
    scans = ideal[..., :1]
    bursts = 0.7 * torch.rand_like(scans) * (torch.rand_like(scans) < 0.15)
    wavering = 0.08 * torch.rand_like(scans) ** 2 * (torch.rand_like(scans) < 0.15)
    signal = ideal * (ideal.abs() < ideal.abs().amax(-1, keepdim=True))
    noise = noise * (bursts * torch.randn_like(noise) - bursts**2).exp()
    return noise + wavering * signal * torch.randn_like(noise)


def fixed_noise(readings: Tensor, size: Tensor) -> Tensor:
    """The same noise each time, for validation."""
    noise = torch.randn(readings.shape, generator=torch.Generator().manual_seed(0))
    return readings + size * noise.to(readings.device)


def _coordinates(like: Tensor, shape: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    y, x = ((2 * torch.arange(side, device=like.device) + 1) / side - 1 for side in shape)
    return y[:, None], x


def _blur(images: Tensor, width: Tensor) -> Tensor:
    def kernel(side: int) -> Tensor:
        position = torch.arange(side, device=images.device)
        return (-0.5 * ((position[:, None] - position) / width) ** 2).softmax(-1)

    return kernel(images.shape[-2]) @ images @ kernel(images.shape[-1]).mT


def _restroke(digits: Tensor) -> Tensor:
    """Some digits get a thicker or thinner pen."""
    soft = _blur(digits, uniform(digits, 0.6, 1.3))
    soft = soft / soft.amax((-2, -1), keepdim=True).clamp_min(1e-3)
    redrawn = (0.5 + uniform(digits, 3, 8) * (soft - uniform(digits, 0.22, 0.62))).clamp(0, 1)
    return torch.where(sometimes(digits, 0.3), redrawn, digits)


def _misplace(digits: Tensor, shape: Shape) -> Tensor:
    """Shift, turn, slant, scale and bend each digit; most only a little."""
    strength = 0.2 + 0.8 * uniform(digits) ** 1.5

    def spread(size: float) -> Tensor:
        return size * strength * torch.randn_like(strength)

    y, x = _coordinates(digits, shape)
    turn, zoom = spread(0.12), spread(0.08)
    across = (zoom + spread(0.13)).exp() * x + (turn + spread(0.16)) * y + spread(0.07)
    down = (zoom + spread(0.05)).exp() * y - turn * x + spread(0.07)
    bend = 0.035 * strength * torch.randn(len(digits), 2, 5, 5, device=digits.device)
    grid = torch.cat([across, down], 1) + functional.interpolate(bend, shape, mode="bilinear")
    return functional.grid_sample(digits, grid.permute(0, 2, 3, 1), align_corners=False)


def _nudge(images: Tensor) -> Tensor:
    """A rigid part lies in its place, or is shifted and turned by a little."""
    strength = sometimes(images, 0.3) * uniform(images)
    turn, right, down = (0.04 * strength * torch.randn_like(strength) for _ in range(3))
    y, x = _coordinates(images, images.shape[-2:])
    grid = torch.cat([x + turn * y + right, y - turn * x + down], 1).permute(0, 2, 3, 1)
    return functional.grid_sample(images, grid, padding_mode="reflection", align_corners=False)
