"""The page with the sliders and the grid of samples."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QWidget

from posecore.body.variation import MAX_SIGMAS
from posecore.data.labels import counted

from ..panels import prompts
from ..panels.widgets import column, configured, label, plain_tip, row, slider, text_button
from ..session import Session
from .studio import Studio
from .views import Tiles

STEPS = 10
"""Of a slider, in a standard deviation."""


class SamplesPage(QWidget):
    def __init__(self, studio: Studio, session: Session) -> None:
        super().__init__()
        self._studio, self._session = studio, session
        self.preview, self.grid = Tiles("The person as the sliders have them"), Tiles("Samples")
        reach = 3 * STEPS
        self.tallness = slider("Height", -reach, reach, lambda step: studio.dial(height=step / STEPS))
        self.build = slider("Build", -reach, reach, lambda step: studio.dial(build=step / STEPS))
        self.pose = slider("Pose", 0, 0, lambda pose: studio.dial(pose=pose))
        self.sigmas = configured(
            QDoubleSpinBox(),
            decimals=1,
            singleStep=0.5,
            maximum=MAX_SIGMAS,
            value=studio.sampling.sigmas,
            prefix="± ",
            suffix=" \N{GREEK SMALL LETTER SIGMA}",
            toolTip="Standard deviations from the mean shape",
            accessibleName="Range of shapes",
        )
        self.sigmas.valueChanged.connect(lambda sigmas: studio.sample(sigmas=sigmas))
        self.distribution = configured(QComboBox(), accessibleName="Distribution of shapes")
        self.distribution.addItems(["Uniform", "Gaussian"])
        self.distribution.currentIndexChanged.connect(lambda index: studio.sample(gaussian=bool(index)))
        self.animate = configured(
            QCheckBox("Animate"),
            toolTip="Also move the limbs to nearby motion-capture poses",
            checked=studio.sampling.animate,
        )
        self.animate.toggled.connect(lambda is_on: studio.sample(animate=is_on))
        self.again = text_button("Draw again", studio.sample)
        self.add_clips = text_button("Add clips…", self._choose_clips)
        self.forget_clips = text_button("Forget", studio.clips.clear)
        self.poses = label(look="quiet", wrap=True)

        form = QFormLayout()
        for dial in (self.tallness, self.build, self.pose):
            form.addRow(dial.accessibleName(), dial)
        dials = column(form, self.poses, row(self.add_clips, self.forget_clips, None, spacing=2), None)
        samples = column(row(self.sigmas, self.distribution, self.animate, None, self.again), self.grid)
        samples.setStretch(1, 1)
        layout = row(dials, self.preview, samples, spacing=10)
        for index, stretch in enumerate((4, 4, 10)):
            layout.setStretch(index, stretch)
        self.setLayout(layout)
        studio.changed.connect(self._refresh)

    def _choose_clips(self) -> None:
        kinds = {"Motion capture": (".bvh", ".amc", ".BVH", ".AMC")}
        if paths := prompts.files_to_open(self, "Add motion clips", self._session.folder, kinds):
            self._studio.clips.add(paths)

    def _refresh(self) -> None:
        studio, clips = self._studio, self._studio.clips
        self.preview.present([] if studio.preview is None else [studio.preview])
        self.grid.present(studio.samples)
        subject = studio.study and studio.study.subject
        poses = subject.varier.poses if subject else 0
        self.pose.setMaximum(poses)
        self.pose.setEnabled(poses > 0)
        if not subject:
            lines = []
        elif poses:
            lines = [f"{counted(poses, 'captured pose')} within reach."]
        else:
            lines = ["No captured pose is near." if subject.varier.limbs else "No limb is free to move."]
        if clips.busy:
            lines.append("Reading clips…")
        elif clips.poses:
            lines.append(f"With {counted(len(clips.poses), 'clip')} of yours.")
        self.poses.setText(" ".join(lines))
        self.poses.setToolTip(plain_tip("\n".join(map(str, list(clips.poses)[:20]))) if clips.poses else "")
        self.add_clips.setEnabled(not clips.busy)
        self.forget_clips.setVisible(bool(clips.poses) and not clips.busy)
