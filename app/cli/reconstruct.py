"""`ghostbench reconstruct`: runs to images."""

import argparse
from pathlib import Path

from ...reconstruction.catalog import IMAGE_METHODS
from .console import progress_bar, say
from .picture_options import (
    add_picture_options,
    add_smoothing,
    check_weights,
    chosen_run,
    readings_used,
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="run files")
    add_picture_options(
        parser,
        IMAGE_METHODS,
        "IMAGE.npy|png|tif. Several runs, or a video, make a stack in NPY or TIFF; "
        "{run} in the name makes a file for each run",
    )
    add_smoothing(parser)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from ...analysis.pictures import Recipe, Solver, run_picture, video_pictures
    from ...storage.images import check_image_path, save_image
    from ...storage.outputs import check_output

    check_weights(args)
    is_png = check_image_path(args.out) == ".png"
    outputs = _outputs(args.runs, args.out, is_png)
    for out in outputs:
        check_output(out, args.force)
    recipe, solver = Recipe(args.method, "image", args.weights, args.smoothing), Solver()

    if args.smoothing != 1 and not recipe.takes_smoothing:
        say(f"--smoothing has no effect on {args.method}.")
    if args.noise is not None and not recipe.takes_smoothing and args.method != "unrolled":
        say(f"--noise has no effect on the picture of {args.method}.")

    def solve(path: Path) -> np.ndarray:
        run = chosen_run(path, args)
        used = readings_used(run, args)
        with progress_bar(path.name) as progress:
            if run.frame_count > 1 and not (args.frame or is_png):
                return video_pictures(run, recipe, used=used, solver=solver, progress=progress)
            return run_picture(
                run,
                recipe,
                used=used,
                solver=solver,
                progress=progress,
                warn=lambda text: say(f"{path}: {text}."),
            )

    for out, paths in outputs.items():
        images = [solve(path) for path in paths]
        if len({image.shape for image in images}) > 1:
            raise ValueError(
                "These runs differ in size, so they make no stack; put {run} in the --out name."
            )
        save_image(out, images[0] if len(images) == 1 else np.stack(images), force=args.force)
        print(out)


def _outputs(runs: list[Path], out: Path, is_png: bool) -> dict[Path, list[Path]]:
    if "{run}" not in str(out):
        if len(runs) == 1 or not is_png:
            return {out: runs}
        # A PNG holds no stack.
        out = out.with_stem(out.stem + "_{run}")
    outputs = {Path(str(out).replace("{run}", path.stem)): [path] for path in runs}
    if len(outputs) < len(runs):
        raise ValueError("Two of these runs share a name; reconstruct them one at a time.")
    return outputs
