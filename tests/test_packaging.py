import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from posecore.running.cluster import code_digest

ROOT = Path(__file__).parent.parent
INSTALLED_AS = {"posecore": "posecore", "assets": "posecore/assets", "gui": "posestudio"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy of the checkout, littered with caches as a used one is."""
    pytest.importorskip("setuptools", minversion="77")
    copy = tmp_path_factory.mktemp("checkout")
    for name in (*INSTALLED_AS, "tests"):
        shutil.copytree(ROOT / name, copy / name)
        (copy / name / "__pycache__").mkdir(exist_ok=True)
        for litter in ("kernel.nbi", "kernel.1.nbc", "module.pyc"):
            (copy / name / "__pycache__" / litter).touch()
    for path in (ROOT / "pyproject.toml", *ROOT.glob("README*"), *ROOT.glob("LICENSE*")):
        shutil.copy(path, copy)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=copy, check=True)
    with zipfile.ZipFile(next(copy.glob("dist/*.whl"))) as archive:
        yield archive


def test_the_wheel_holds_every_module_and_asset_and_nothing_else(wheel):
    expected = {
        f"{target}/{path.relative_to(ROOT / source).as_posix()}"
        for source, target in INSTALLED_AS.items()
        for path in (ROOT / source).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    assert "posecore/assets/bundled.posemodel" in expected
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_wheel_finds_a_pose_outside_the_checkout(wheel, tmp_path):
    site = tmp_path / "site"
    wheel.extractall(site)
    script = """
import sys
from importlib.metadata import entry_points
import posecore.assets, posestudio
assert all(module.__file__.startswith(sys.argv[1]) for module in (posecore, posecore.assets, posestudio))
from posecore.running.cluster import code_digest
assert code_digest() == sys.argv[2], "a cluster must take it for the checkout's version"
commands = entry_points(group="console_scripts")
assert callable(commands["posestudio"].load())
sys.argv[1:] = ["predict", sys.argv[1] + "/posecore/assets/demo/figure_01.jpg", "--out", "poses.json"]
commands["posecore"].load()()
"""
    search_path = os.pathsep.join([str(site), *sys.path])
    environment = os.environ | {"PYTHONPATH": search_path, "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    subprocess.run(
        [sys.executable, "-c", script, site, code_digest()], cwd=tmp_path, env=environment, check=True
    )
    assert len(json.loads((tmp_path / "poses.json").read_text())["annotations"]) == 1


def test_the_lock_pins_every_dependency_and_names_no_host():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [line for line in (ROOT / "requirements.lock").read_text().splitlines() if line[0] != "#"]
    locked = [Requirement(line) for line in lines]
    assert all(pin.url is None and str(pin.specifier).startswith("==") for pin in locked)
    for wanted in map(
        Requirement, chain(project["dependencies"], *project["optional-dependencies"].values())
    ):
        versions = [str(pin.specifier)[2:] for pin in locked if pin.name == canonicalize_name(wanted.name)]
        assert versions and all(version in wanted.specifier for version in versions), (
            f"run scripts/lock: {wanted}"
        )
