"""posecore train"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..errors import PoseError
from ..settings import PresetName, Retrained
from .options import Scheduler
from .terminal import progress_bars, say, say_all

if TYPE_CHECKING:
    from ..models.model import Model
    from ..training.checkpoint import Checkpoint


def _count(text: str) -> Any:
    return Option(metavar="N", help=text)


def train(
    labels: Annotated[list[Path], Argument(metavar="LABELS", help="Label files or labelled folders.")],
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    preset: Annotated[
        PresetName | None,
        Option(help="Trades training time for accuracy. By default balanced; paper is the published method."),
    ] = None,
    base: Annotated[
        str | None,
        Option(
            metavar="none|bundled|FILE",
            help="What the model stands on: a model or an .onnx network. By default bundled, where it fits.",
        ),
    ] = None,
    skeleton: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="fashionpose, lsp, coco or a file. By default the first labels'."),
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same model.")
    ] = None,
    backgrounds: Annotated[
        Path | None, Option(metavar="DIR", help="Photos without people, to learn what is not a person.")
    ] = None,
    validation: Annotated[
        float | None,
        Option(metavar="SHARE", help="Hold out and score this share of the photos, such as 0.1."),
    ] = None,
    keep: Annotated[
        str | None, Option(metavar="bundled|FILE", help="Keep this model's layer 1, and train the rest anew.")
    ] = None,
    retrain: Annotated[
        Retrained | None, Option(help="With --keep: layer 2 (the default), or the structure alone.")
    ] = None,
    detector: Annotated[
        bool, Option("--detector", help="Train a people detector too, for predict --people.")
    ] = False,
    synthetic: Annotated[
        float | None, _count("Also learn from this many synthetic photos for each real person, such as 12.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on from the finished layers of a training to --out.")
    ] = False,
    layers: Annotated[int | None, _count("1 or 2; with the paper preset, up to 3.")] = None,
    trees: Annotated[int | None, _count("Trees to a layer, rounded up to a multiple of 8.")] = None,
    depth: Annotated[int | None, _count("The depth of a tree.")] = None,
    patch_size: Annotated[
        float | None,
        Option(metavar="FACTOR", help="Scales how far the probes reach. Paper preset: in upper bodies."),
    ] = None,
    views: Annotated[int | None, _count("Random views of the photos to a round. Memory follows it.")] = None,
    components: Annotated[int | None, _count("Kinds of pose in the structure.")] = None,
    clusters: Annotated[int | None, _count("Offset clusters to a limb.")] = None,
    bins: Annotated[
        bool, Option("--bins", help="Paper preset: uniform orientation bins instead of offset clusters.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Train a model on labelled photos. Those tagged validation or test are left out."""
    from ..data.formats import read_labels
    from ..data.labels import HELD_OUT, counted
    from ..data.outputs import check_file, check_not_inputs
    from ..data.photos import find_backgrounds
    from ..data.skeleton import load_skeleton
    from ..models.file import as_model
    from ..training.checkpoint import checkpoint_for
    from ..training.job import Job
    from ..training.recipe import Recipe
    from ..training.timing import forecast, in_words
    from ..training.train import describe_validation, train_to_file

    options: dict[str, Any] = {
        "preset": preset,
        "seed": seed,
        "validation": validation,
        "layers": layers,
        "trees": trees,
        "depth": depth,
        "patch_size": patch_size,
        "views": views,
        "components": components,
        "clusters": clusters,
        "bins": bins or None,
        "synthetic": synthetic,
        "detector": detector or None,
    }
    given = {name: value for name, value in options.items() if value is not None}
    if retrain and not keep:
        raise PoseError("--retrain needs --keep, the model whose layers are kept")
    if out.suffix.lower() == ".onnx":
        raise PoseError(f"{out}: .onnx is the suffix of networks; give the model another, such as .posemodel")
    check_file(out)
    checkpoint = checkpoint_for(out)
    label_sets = [read_labels(path) for path in labels]
    say_all(note for label_set in label_sets for note in label_set.notes)
    chosen_skeleton = load_skeleton(skeleton) if skeleton else None
    empty_photos = find_backgrounds(backgrounds) if backgrounds else []
    photos = [photo for label_set in label_sets for photo in label_set.photos]
    sources = [source for label_set in label_sets for source in label_set.sources]
    models = [Path(name) for name in (keep, base) if name and name not in ("bundled", "none")]
    inputs = [*labels, *sources, *empty_photos, *(photo.path for photo in photos), *models]
    check_not_inputs([out, checkpoint], inputs)
    _check_replaceable(out)
    _check_replaceable(checkpoint)

    interrupted = _interrupted(checkpoint, given) if resume else None
    recipe = interrupted.recipe if interrupted else Recipe(**given)
    job = Job(label_sets, recipe, chosen_skeleton, empty_photos, note=say, scheduler=scheduler)
    if out.is_file() or not out.exists():  # A device or a pipe has no folder of its own to write in.
        job = replace(job, checkpoint=checkpoint)
    if interrupted:
        if base:
            _check_same_base(interrupted.model, job.standing_on(base).base, checkpoint)
        job = replace(job, start=interrupted.model)
    elif keep:
        job = job.keeping(as_model(keep), retrain or "layer2")
    if not interrupted:
        job = job.standing_on(base)
    expected = forecast(job)

    if held_out := sum(photo.split in HELD_OUT for photo in photos):
        say(f"Leaving out {counted(held_out, 'photo')} tagged validation or test.")
    if checkpoint.exists() and not resume:
        say(f"Starting afresh. With --resume, training would go on from {checkpoint}")
    duration = in_words(expected.seconds) + (" on this machine alone" if scheduler else "")
    say(f"Training on {counted(expected.people, 'person', 'people')}: about {duration}.")
    with progress_bars() as progress:
        model = train_to_file(job, out, progress)
    say_all(filter(None, [describe_validation(model.settings)]))
    people = counted(model.settings["people"], "person", "people")
    say(f"Learnt {len(model.skeleton)} joints from {people}. Wrote {out}")


def _interrupted(path: Path, given: dict[str, Any]) -> "Checkpoint":
    """Options that are left out are the interrupted training's; those given must agree with it."""
    from ..training.checkpoint import load_checkpoint

    if not path.exists():
        raise PoseError(f"{path}: not found, so no layer was finished; train without --resume")
    checkpoint = load_checkpoint(path)
    for name, value in given.items():
        if (before := getattr(checkpoint.recipe, name)) != value:
            option = f"--{name.replace('_', '-')}"
            used = f"without {option}" if before is None else f"with {option} {before}"
            raise PoseError(f"{path}: was trained {used}; leave out that option, or --resume")
    return checkpoint


def _check_same_base(interrupted: "Model", chosen: "Model | None", path: Path) -> None:
    def marks(base: "Model | None") -> object:
        return base and (base.settings, base.photo_hashes, base.network and base.network.digest)

    if marks(interrupted.base.model if interrupted.base else None) != marks(chosen):
        used = "on another base" if interrupted.base else "with --base none"
        raise PoseError(f"{path}: was trained {used}; leave out that option, or --resume")


def _check_replaceable(path: Path) -> None:
    """An earlier model may be replaced. Anything else may be someone's only copy."""
    from ..data.outputs import has_content
    from ..models.file import load_model

    if has_content(path) and path.suffix != ".posemodel":
        try:
            load_model(path)
        except PoseError as error:
            raise PoseError(f"{path}: exists and is not a model; choose another name or delete it") from error
