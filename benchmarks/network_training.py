"""A decoder for a new pattern set, trained on the CPU by the `quick-decoder` preset."""

import tempfile
import time
from pathlib import Path

from ghostbench.reconstruction import Reconstructor, make_patterns
from ghostbench.training import PRESETS, train

from .networks import DIGIT, digit_error, mnist_folder, noisy, row, unseen_digits


def main() -> None:
    plan = PRESETS["quick-decoder"].plan.replace(source=mnist_folder(), seed=1, device="cpu")
    with tempfile.TemporaryDirectory() as folder:
        out, start = Path(folder, "decoder.safetensors"), time.perf_counter()
        steps = train(plan, out).history[-1].step
        seconds = time.perf_counter() - start
        solver = Reconstructor(make_patterns("pink", DIGIT, 42, seed=1), "decoder", out)
    print("## Training a decoder for 42 new pink patterns on the CPU\n")
    row("What", "Target", "Measured")
    row(*["---"] * 3)
    row("Time, with loading", "120 s", f"{seconds:.0f} s, {steps} steps")
    error = digit_error(solver, unseen_digits(1000), noisy)
    row("MSE on 1,000 MNIST test digits, 1 % noise", "usable", f"{error:.4f}")
