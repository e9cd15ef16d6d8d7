"""The networks' declarations, which menus and options read without loading torch."""

from pathlib import Path

import numpy as np

from ...common import settings
from ...common.settings import setting
from ...models.cards import read_card
from ..methods.image_edges import ImageEdges
from ..methods.method import Data, Method, Result
from .finding import find_network


class _Network(Method):
    is_network = True

    class Settings(settings.Settings):
        weights: Path | None = setting(
            None, "Weights", "A network that you trained", empty="shipped"
        )

    def weight_file(self) -> Path:
        return find_network(self.name, self.patterns, self.settings.weights)


class Unrolled(_Network):
    name, title = "unrolled", "Unrolled"
    summary = "A network that alternates data steps with a learned prior"
    gives, uses_noise = ("image", "edges", "uncertainty"), True

    def prepare(self) -> None:
        path = self.weight_file()
        from .unrolled import UnrolledSolver

        self._solver = UnrolledSolver(self.patterns, path)

    def solve(self, data: Data) -> Result:
        return self._solver.solve(data)


class Dnn(_Network):
    name, title = "dnn", "DNN"
    summary = "A network from correlation image to digit, for one pattern set"
    takes, papers_only = "own", True

    def prepare(self) -> None:
        path = self.weight_file()
        from .bound import BoundSolver

        self._solver, self.expects = BoundSolver(path), read_card(path).expects

    def solve(self, data: Data) -> Result:
        return Result(self._solver.solve(data.readings, data.dark))

    def is_unfamiliar(self, data: Data) -> bool:
        return self._solver.is_unfamiliar(data)


class Decoder(Dnn):
    name, title = "decoder", "Decoder"
    summary = "A network from readings to digit, for one pattern set"


class Hed(ImageEdges, _Network):
    name, title, summary = "hed", "HED", "The HED network on the reconstructed image"

    def solve(self, data: Data) -> Result:
        from .clear_steps import clearance

        edges = np.asarray(super().solve(data).edges)
        return Result(edges=edges * clearance(edges, self.patterns, data))

    def edges_of(self, image: np.ndarray) -> np.ndarray:
        path = self.weight_file()
        from .hed import find_edges

        return find_edges(image, path)
