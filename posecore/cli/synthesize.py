"""posecore synthesize"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from .options import Labels, Scheduler
from .terminal import progress_bars, say, say_all


def synthesize(
    labels: Labels,
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder for the photos and labels.json.")],
    count: Annotated[int, Option(metavar="N", help="How many photos to write.")],
    animate: Annotated[
        bool, Option("--animate", help="Also move free limbs to nearby poses from motion capture.")
    ] = False,
    swing: Annotated[bool, Option("--swing", help="Also turn free limbs a little, at random.")] = False,
    recolour: Annotated[bool, Option("--recolour", help="Also dye the clothes.")] = False,
    keep_shape: Annotated[bool, Option("--keep-shape", help="Leave everyone's shape as it is.")] = False,
    sigmas: Annotated[
        float | None,
        Option(metavar="N", help="Shapes lie within this many standard deviations. By default 2."),
    ] = None,
    gaussian: Annotated[
        bool, Option("--gaussian", help="Draw shapes from a Gaussian, not uniformly.")
    ] = False,
    backgrounds: Annotated[
        Path | None, Option(metavar="DIR", help="Photos without people, to put the people on.")
    ] = None,
    clips: Annotated[
        list[Path] | None,
        Option(metavar="FILE|DIR", help="With --animate: your own AMC or BVH clips. May be repeated."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same photos.")] = 0,
    scheduler: Scheduler = None,
) -> None:
    """Make more training photos from labelled ones. It reshapes and animates their people."""
    from ..data.labels import counted
    from ..synth import run

    given: dict[str, Any] = {} if sigmas is None else {"sigmas": sigmas}
    with progress_bars() as progress:
        result = run.synthesize(
            labels,
            out,
            count,
            animate=animate,
            reshape=not keep_shape,
            swing=swing,
            recolour=recolour,
            gaussian=gaussian,
            backgrounds=backgrounds,
            clips=clips or (),
            seed=seed,
            scheduler=scheduler,
            progress=progress,
            **given,
        )
    say_all([*result.notes, *(f"Skipped {person}" for person in result.skipped)])
    skipped = f"; skipped {len(result.skipped):,}" if result.skipped else ""
    made = f"{counted(len(result.photos), 'photo')} from {counted(result.people, 'person', 'people')}"
    say(f"Made {made}{skipped}. Wrote {out / 'labels.json'}")
