import pytest

from tests.rig.mail import Writer


@pytest.fixture
def writer():
    return Writer(distinctness=0.3)
