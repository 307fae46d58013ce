import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from posecore.model_file import load_model

PAGE = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")


def examples(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


def test_every_example_in_the_manual_runs(demo_labels, tmp_path):
    def python(*words):
        result = subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result

    shutil.copytree(demo_labels.parent, tmp_path / "demo")
    commands = [shlex.split(line)[1:] for line in examples("sh").splitlines()]
    predicted, trained, table, scores, *_ = (python("-m", "posecore.cli", *words) for words in commands)
    assert "of 24 photos" in predicted.stderr
    assert len(list(tmp_path.glob("overlays/*"))) == len(list(tmp_path.glob("maps/*"))) == 24
    assert "Learnt 13 joints from 24 photos" in trained.stderr
    assert "The model learnt from 24 photos" in table.stderr
    assert (tmp_path / "plots" / "accuracy.png").exists()
    assert all(f"`{key}`" in PAGE for key in json.loads(scores.stdout) if not key.startswith("loose_pcp_"))

    printed = python("-c", examples("python")).stdout.splitlines()
    assert float(printed[-1].split()[0]) > 80
    assert len(load_model(tmp_path / "drawn.posemodel").photo_hashes) == 20
