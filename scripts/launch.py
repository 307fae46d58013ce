"""Set up .venv if need be, then run one of its commands: launch.py posestudio|posecore|python [ARGUMENTS]"""

import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
COMMANDS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LOCK = ROOT / "requirements.lock"
STAMP = ENVIRONMENT / "installed-from"

# What Qt's libraries and its X11 plugin link against, less what these packages bring along.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def succeeds(*command: object) -> bool:
    """Run a set-up step. Its output goes to stderr, which leaves stdout to the launched command."""
    return subprocess.call([str(word) for word in command], stdin=subprocess.DEVNULL, stdout=sys.stderr) == 0


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_debian_packages() -> list[str]:
    missing = [package for library, package in QT_LIBRARIES.items() if not can_load(library)]
    if not importlib.util.find_spec("ensurepip"):
        missing.append(f"python3.{sys.version_info.minor}-venv")
    return missing


def install_debian_packages(packages: list[str]) -> None:
    """Install `packages` as root. Otherwise, or if that fails, say how to."""
    install = ["apt-get", "install", "-y", "--no-install-recommends", *packages]
    if os.geteuid() == 0:
        say(f"Installing system packages: {' '.join(packages)}")
        succeeds("apt-get", "update", "-qq")
        if succeeds("env", "DEBIAN_FRONTEND=noninteractive", *install, "-qq"):
            return
    say("Pose Studio needs some system packages. Install them with:")
    say(f"  sudo apt-get update && sudo {' '.join(install)}")


def install_environment() -> None:
    """The stamp is written last, so a set-up that was interrupted is taken up again."""
    sources = [bytes(ROOT), LOCK.read_bytes(), (ROOT / "pyproject.toml").read_bytes()]
    wanted = hashlib.sha256(b"\0".join(sources)).hexdigest()
    usable = shutil.which("python", path=COMMANDS) and any(COMMANDS.glob("pip*"))
    if usable and STAMP.exists() and STAMP.read_text() == wanted:
        return
    say(f"Setting up {ENVIRONMENT}. The first time, this takes a few minutes.")
    install = [COMMANDS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if not (
        (usable or succeeds(sys.executable, "-m", "venv", "--clear", ENVIRONMENT))
        and succeeds(*install, "--no-deps", "--requirement", LOCK)
        and succeeds(*install, "--no-deps", "--no-build-isolation", "--editable", ROOT)
    ):
        sys.exit("The set-up failed; the cause is above. Run the same command again once that is fixed.")
    STAMP.write_text(wanted)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Pose Studio needs Python 3.11 or newer, and {sys.executable} is older.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.platform == "linux" and shutil.which("apt-get") and (packages := missing_debian_packages()):
        install_debian_packages(packages)
    install_environment()
    command = [str(COMMANDS / sys.argv[1]), *sys.argv[2:]]
    if os.name == "nt":  # There, exec neither waits nor quotes its arguments.
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
