"""Bake assets/poses.npz from a folder of CMU's AMC clips and their ASF skeletons.

python scripts/bake_poses.py FOLDER
"""

import sys
from pathlib import Path

from posecore.body.bank import PoseBank, read_poses

clips = sorted(Path(sys.argv[1]).glob("*.amc"))
bank = PoseBank.joined(map(read_poses, clips))
bank.save(Path(__file__).parents[1] / "assets/poses.npz")
print(f"{len(bank):,} poses from {len(clips)} clips.")
