import pytest

from dctbg.bench.scene import Scene


@pytest.fixture(params=["all", "correlation"])
def cues(request):
    """Run the test once with each model."""
    return request.param


@pytest.fixture(scope="session")
def street():
    """Empty for two seconds, then busy. Its size is no multiple of a block."""
    return Scene(322, 235, arrival=2, clouds=0, fps=10)


@pytest.fixture(scope="session")
def frames(street):
    return list(street.frames(45))
