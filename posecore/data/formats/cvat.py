"""CVAT for images 1.1: a <skeleton> a person, a <points> a joint."""

import math
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, indent, tostring
from xml.parsers import expat

from ...errors import PoseError
from ..files import CUT_SHORT, read_bytes, write_atomically
from ..joint_names import name_key
from ..labels import LabelledPhoto, LabelSet, counted, split_named
from ..photos import natural_key
from ..pose import Pose
from ..skeleton import Skeleton, infer_skeleton
from .reading import NamedJoints, Source, blaming, box_between, check_count, distinct_joints, stated_size
from .writing import Export, plain_name, short_names, size_of

SIGNATURE = rb"<photo_folder>"
PERSON = "person"
LINE = " line"
"""The attribute that holds an element's line. No real one has a space in its name."""
MAX_DEPTH = 32


def read(source: Source) -> LabelSet:
    root = _parse(source.path)
    if root.tag != "annotations" or root.find("track") is not None:
        raise ValueError('not CVAT\'s format for photos; export as "CVAT for images 1.1"')
    images = root.findall("image")
    joints, kinds = _read_labels(root)
    photos, names, people = [], [], []
    for image in images:
        with blaming(source.path, image.attrib[LINE]):
            names.append(image.attrib["name"])
            size = stated_size(image.get("width"), image.get("height"))
            photos.append(LabelledPhoto(Path(), split=split_named(image.get("subset")), size=size))
            groups = {
                box.get("group_id"): box for box in image.findall("box") if box.get("group_id", "0") != "0"
            }
            shapes = [shape for shape in image.findall("skeleton") if shape.get("label", "") in kinds]
            people.append([_read_person(shape, groups, source.path) for shape in shapes])
    skeleton = infer_skeleton(joints)
    check_count(sum(map(len, people)), len(skeleton))
    for photo, path, persons in zip(photos, _locate(root, names, source), people, strict=True):
        photo.path, photo.poses = path, [person.pose(skeleton) for person in persons]
    others = sum(map(len, images))
    others -= sum(1 + (person.box is not None) for persons in people for person in persons)
    return LabelSet(skeleton, photos, [f"Left out {counted(others, 'other shape')}."] if others > 0 else [])


def write(export: Export) -> None:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    meta = SubElement(root, "meta")
    _add_labels(SubElement(SubElement(meta, "task"), "labels"), export.skeleton)
    # CVAT matches photos by their names within its task, so the way from this file to them is kept apart.
    names = short_names(export.photos)
    for path, name in list(names.items())[:1]:
        folder = path.parents[name.count("/")]
        SubElement(meta, "photo_folder").text = plain_name(export.path_to(folder))
    unsized = 0
    for index, photo in enumerate(export.each_photo()):
        image = SubElement(root, "image", id=str(index), name=plain_name(names[photo.path]))
        if photo.split:
            image.set("subset", photo.split.capitalize())
        if size := size_of(photo):
            image.attrib |= {"width": str(size[0]), "height": str(size[1])}
        unsized += size is None
        for pose in photo.poses:
            _add_person(image, pose, export.skeleton)
    export.note(unsized, "photo", "The size of {} is unknown.")
    indent(root)
    write_atomically(export.target, tostring(root, "utf-8", xml_declaration=True))


def _parse(path: Path) -> Element:
    """ElementTree's own parser forgets line numbers and expands entities."""
    parser, builder, depth = expat.ParserCreate(), TreeBuilder(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            raise ValueError(f"nested deeper than the limit of {MAX_DEPTH}")
        builder.start(tag, attributes | {LINE: f"line {parser.CurrentLineNumber}"})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_entities(*declaration: object) -> None:
        raise ValueError("declares XML entities, which CVAT never writes")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entities
    try:
        parser.Parse(read_bytes(path), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        is_cut = cause in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)
        hint = f"; {CUT_SHORT}" if is_cut else ""
        raise PoseError(f"{path}, line {error.lineno}: not valid XML ({cause}){hint}") from error
    except LookupError as error:
        raise PoseError(f"{path}, line 1: {error}") from error
    return builder.close()


def _read_labels(root: Element) -> tuple[list[str], set[str]]:
    """The people's joints, and the skeleton labels that have them. A task may have hands or dogs too."""
    declared: dict[str, list[str]] = defaultdict(list)
    used: dict[str, set[str]] = defaultdict(set)
    for label in root.iterfind("meta//label[parent]"):
        declared[label.findtext("parent", "")].append(label.findtext("name", ""))
    uses: Counter[str] = Counter()
    for shape in root.iterfind("image/skeleton"):
        uses[kind := shape.get("label", "")] += 1
        used[kind].update(joint.attrib["label"] for joint in shape.iterfind("points"))
    named = {
        kind: joints
        for kind in declared | used
        if (joints := distinct_joints([*declared[kind], *sorted(used[kind], key=natural_key)]))
    }
    if not named:
        raise ValueError("holds no skeletons; other shapes do not say which joint a point is")
    joints = named[max(named, key=lambda kind: (uses[kind] > 0, kind.strip().lower() == PERSON, uses[kind]))]
    keys = set(map(name_key, joints))
    return joints, {kind for kind, own in named.items() if set(map(name_key, own)) == keys}


def _locate(root: Element, names: list[str], source: Source) -> list[Path]:
    if stated := root.findtext("meta/photo_folder"):
        return source.locate([f"{stated}/{name}" for name in names], source.folder)
    # A project's export has a folder a subset, and their photos may share names.
    folders = {path.name for path in source.folder.glob("images/*/")}
    subsets = [image.get("subset", "default") for image in root.iterfind("image")]
    names = [
        f"{subset}/{name}" if subset in folders else name for subset, name in zip(subsets, names, strict=True)
    ]
    return source.locate(names, source.folder)


def _read_person(shape: Element, boxes: dict[str | None, Element], path: Path) -> NamedJoints:
    person = NamedJoints()
    if (box := boxes.get(shape.get("group_id"))) is not None:
        person.box = box_between([box.attrib[key] for key in ("xtl", "ytl", "xbr", "ybr")])
    for joint in shape.findall("points"):
        with blaming(path, joint.attrib[LINE]):
            outside, occluded = (
                joint.get(key, "").strip().lower() in ("1", "true") for key in ("outside", "occluded")
            )
            place = [math.nan] * 2 if outside else joint.attrib["points"].split(",")
            if len(place) != 2:
                raise ValueError(f"a joint is one point as x,y, not {joint.attrib['points']!r}")
            person.add(joint.attrib["label"], place[0], place[1], occluded)
    return person


def _add_labels(labels: Element, skeleton: Skeleton) -> None:
    for name in (None, *skeleton.joints):
        label = SubElement(labels, "label")
        SubElement(label, "name").text = name or PERSON
        SubElement(label, "type").text = "points" if name else "skeleton"
        SubElement(label, "attributes")
        if name:
            SubElement(label, "parent").text = PERSON


def _add_person(image: Element, pose: Pose, skeleton: Skeleton) -> None:
    shape = SubElement(image, "skeleton", label=PERSON, source="manual", occluded="0", z_order="0")
    points = pose.points.copy()
    # CVAT wants a place even for a joint that is outside, and frames the skeleton around all of them.
    points[~pose.labelled] = points[pose.labelled].mean(0)
    joints = zip(skeleton.joints, points.tolist(), pose.labelled, pose.occluded, strict=True)
    for name, (x, y), labelled, occluded in joints:
        flags = {"outside": str(int(not labelled)), "occluded": str(int(occluded))}
        SubElement(shape, "points", {"label": name, "source": "manual"} | flags | {"points": f"{x},{y}"})
