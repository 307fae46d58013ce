"""posecore train"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import PoseError
from .terminal import progress_bars, say, say_all


class Preset(StrEnum):
    QUICK = "quick"
    BALANCED = "balanced"


class Base(StrEnum):
    NONE = "none"


def train(
    labels: Annotated[list[Path], Argument(metavar="LABELS", help="Label files or labelled folders.")],
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    preset: Annotated[Preset, Option(help="Trades training time for accuracy.")] = Preset.BALANCED,
    base: Annotated[Base, Option(help="What the model stands on; none learns from scratch.")] = Base.NONE,
    skeleton: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="fashionpose, lsp, coco or a file. By default the first labels'."),
    ] = None,
    seed: Annotated[
        int, Option(metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same model.")
    ] = 0,
    backgrounds: Annotated[
        Path | None, Option(metavar="DIR", help="Photos without people, to learn what is not a person.")
    ] = None,
) -> None:
    """Train a model on labelled photos. Those tagged validation or test are left out."""
    from ..data.formats import read_labels
    from ..data.labels import counted
    from ..data.photos import find_photos
    from ..data.skeleton import load_skeleton
    from ..model_file import save_model
    from ..outputs import check_file, check_not_inputs
    from ..training.train import train as train_model

    check_file(out)
    label_sets = [read_labels(path) for path in labels]
    chosen_skeleton = load_skeleton(skeleton) if skeleton else None
    empty_photos = find_photos(backgrounds) if backgrounds else []
    if backgrounds and not empty_photos:
        raise PoseError(f"{backgrounds}: no photos found")
    photos = [photo for label_set in label_sets for photo in label_set.photos]
    sources = [source for label_set in label_sets for source in label_set.sources]
    check_not_inputs([out], [*labels, *sources, *empty_photos, *(photo.path for photo in photos)])
    _check_replaceable(out)

    say_all(note for label_set in label_sets for note in label_set.notes)
    if held_out := sum(photo.split in ("validation", "test") for photo in photos):
        say(f"Leaving out {counted(held_out, 'photo')} tagged validation or test.")
    with progress_bars() as progress:
        model = train_model(
            label_sets, preset.value, chosen_skeleton, seed=seed, backgrounds=empty_photos, progress=progress
        )
    save_model(model, out)
    say(f"Learnt {len(model.skeleton)} joints from {counted(len(model.photo_hashes), 'photo')}. Wrote {out}")


def _check_replaceable(path: Path) -> None:
    """An earlier model may be replaced. Anything else may be someone's only copy."""
    from ..model_file import load_model
    from ..outputs import has_content

    if has_content(path) and path.suffix != ".posemodel":
        try:
            load_model(path)
        except PoseError as error:
            raise PoseError(f"{path}: exists and is not a model; choose another name or delete it") from error
