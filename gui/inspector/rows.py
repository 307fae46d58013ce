"""What each of the inspector's tabs says."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtGui import QColor

from posecore.data.labels import counted

from ..theme import ACCENT
from .bars import Row
from .marks import AGAINST, FOR
from .state import Inspector, Shown

FILL = QColor(ACCENT)
FILL.setAlpha(110)
VOTES_LISTED = 12


def value_rows(inspector: Inspector) -> tuple[str, list[Row]]:
    inspection = inspector.inspection
    assert inspection
    values = inspection.values_at(inspector.cursor) if inspector.cursor else None
    if inspector.cursor and values is not None:
        lead = "Confidence at {:.0f}, {:.0f}".format(*inspector.cursor)
    else:
        lead = "Peaks. Point at the photo for more."
        values = np.array([maps.values.max(axis=(0, 1)) for maps in inspection.layers])
    if inspector.paper:
        lead += "\nEach map is scaled to peak at 100%."
    layer, style = ("L", ".0%") if len(values) > 2 else ("Layer ", ".1%")  # Three columns are narrow.
    names = [name.capitalize().replace("Layer ", layer) for name in inspection.layer_names]
    rows = [Row("Joint", names, is_heading=True)]
    for joint, row in _joint_rows(inspector):
        own = values[:, joint].tolist()
        rows.append(row(texts=[f"{value:{style}}" for value in own], bars=[(value, FILL) for value in own]))
    return lead, rows


def why_rows(inspector: Inspector) -> tuple[str, list[Row]]:
    why = inspector.why
    if inspector.cast and inspector.cast.point is not None:
        return _vote_rows(inspector)
    if inspector.has_base and inspector.layer == 0:
        return (
            "Another model made the base's maps. Choose a layer to ask why.",
            [],
        )
    if why is None or inspector.inspection is None:
        if inspector.point and not inspector.busy:
            return "That point lies outside the part of the photo that was read.", []
        return "Click the photo to see what made a joint's score there, or press Y.", []
    titles, names = inspector.titles, inspector.channel_titles
    layers = inspector.inspection.layer_names
    largest = max(*map(abs, why.channels.values()), *np.abs(why.joints), 1e-6)

    def bar(name: str, value: float, clicked: Callable[[], None] | None = None) -> Row:
        bars = [(float(np.clip(value / largest, -1, 1)), FOR if value > 0 else AGAINST)]
        return Row(name, [f"{value:+.2f}"], bars, clicked=clicked)

    def total(name: str, value: float, tip: str = "", is_heading: bool = True) -> Row:
        return Row(name, [f"{value:+.2f}"], is_heading=is_heading, tip=tip)

    def show_channel(channel: int) -> None:
        inspector.channel = channel
        inspector.set("shown", Shown.CHANNEL)

    rows = [
        total("Score, in log odds", why.score, "The sum of the bold lines below"),
        total("Start", why.prior + why.carried + why.usual),
        total("prior", why.prior, "Where every point starts", False),
        total("usual for this photo", why.usual, "What these trees give to an average point", False),
    ]
    if why.layer:
        earlier = layers[why.layer - 1].replace("base", "the base")
        rows.append(
            total(f"carried from {earlier}", why.carried, "A share of its score at this point", False)
        )
        rows.append(total(f"Maps of {earlier}", why.joints.sum()))
        rows += [bar(titles[joint], why.joints[joint]) for joint in np.argsort(-np.abs(why.joints))]
    rows.append(total("Image channels", sum(why.channels.values())))
    for channel, gain in sorted(why.channels.items(), key=lambda item: -abs(item[1])):
        rows.append(bar(names[channel], gain, clicked=partial(show_channel, channel)))
    rows.append(Row("Strongest probes, drawn", is_heading=True, tip="Already counted above"))
    for probe in why.probes:
        rows.append(bar(" against ".join(dict.fromkeys(names[c] for c in probe.channels)), probe.gain))
    lead = f"{titles[why.joint].capitalize()}: {why.confidence:.1%} in {layers[why.layer]}"
    lead += "\nGreen is for it, pink against"
    if why.trees < why.all_trees:
        lead += f"\nGiven up after {why.trees:g} of {why.all_trees} trees"
    return lead, rows


def _vote_rows(inspector: Inspector) -> tuple[str, list[Row]]:
    assert inspector.cast
    [(joint, votes)] = inspector.cast.by_joint.items()
    patches = counted(len(votes.weights), "patch", "patches")
    lead = f"{inspector.titles[joint].capitalize()}: the ring gets votes from {patches}"
    tip = "A patch's weight is its trees' mean chance that it belongs to the joint"
    rows = [Row("Their weight", [f"{votes.weights.sum():.2f}"], is_heading=True, tip=tip)]
    for (x, y), weight in zip(votes.sources, votes.weights[:VOTES_LISTED].tolist(), strict=False):
        rows.append(Row(f"patch at {x:.0f}, {y:.0f}", [f"{weight:.2f}"], [(weight, FOR)]))
    return lead, rows


def structure_rows(inspector: Inspector) -> tuple[str, list[Row]]:
    assert inspector.inspection
    structure, skeleton = inspector.inspection.structure, inspector.inspection.model.skeleton
    paper = inspector.inspection.model.paper
    columns = {"Map": structure.appearance, "Limb": structure.limb, "Spat.": structure.spatial}
    if paper:
        del columns["Limb"]
    titles, scores = inspector.titles, np.array(list(columns.values()))
    lead = f"Component {structure.component + 1} of {structure.components} won"
    lead += " (all poses)\n" if structure.component == 0 and not paper else "\n"
    if paper and paper.structure == "none":
        lead = "No structure is in use. This is how one would score the peaks.\n"
    elif inspector.has_base and not inspector.inspection.model.layers:
        lead = "The pose is the network's own. This is how a structure would score its maps.\n"
    if (joint := inspector.joint) is None:
        lead += "Select a joint for its candidates"
    else:
        lead += (
            "Took it to be outside the photo"
            if inspector.inspection.reading.outside[joint]
            else f"Took candidate {structure.ranks[joint] + 1} of {len(structure.candidates(joint)[1])}"
        )
    tip = "Appearance: the joint's map, and the limb's score. Spatial: its offset from its parent."
    rows = [Row("Edge to", list(columns), is_heading=True, tip=tip)]
    parents = {child: parent for parent, child in skeleton.edges}
    largest = np.abs(scores).max()
    for joint, row in _joint_rows(inspector):
        own = scores[: len(columns) if joint in parents else 1, joint].tolist()
        texts = [*(f"{value:+.1f}" for value in own), "", ""][: len(columns)]
        bars = [(abs(value) / largest, _faint(FOR if value > 0 else AGAINST)) for value in own]
        edge = f"{titles[parents[joint]]} to {titles[joint]}" if joint in parents else "The root has no edge"
        rows.append(row(texts=texts, bars=bars, tip=edge))
    sums = [f"{value:+.0f}" for value in scores.sum(axis=1)]
    return lead, [*rows, Row(f"Pose {scores.sum():+.1f}", sums, is_heading=True)]


def _faint(colour: QColor) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), 110)


def _joint_rows(inspector: Inspector) -> list[tuple[int, partial[Row]]]:
    """In the view's order. A click selects the joint, or deselects it."""
    titles, selected = inspector.titles, inspector.joint
    return [
        (
            joint,
            partial(
                Row,
                titles[joint],
                is_selected=joint == selected,
                clicked=partial(inspector.choose_joint, None if joint == selected else joint),
            ),
        )
        for joint in inspector.order
    ]
