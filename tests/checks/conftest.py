import pytest

import posecore
from posecore.settings import Boosting, Settings


@pytest.fixture(scope="session")
def clean(demo_labels):
    return posecore.read_labels(demo_labels)


@pytest.fixture(scope="session")
def bundled():
    return posecore.load_model()


@pytest.fixture(scope="session")
def tiny():
    """A preset that trains in a second."""
    forest = Boosting(1, 1, 40, depth=6, rate=0.5)
    return Settings((forest,), forest, forest, upper_body=32.0, components=1, clusters=5)
