import pytest

from tests.rig.users import Users


@pytest.fixture
def site(tmp_path):
    site = Users(tmp_path)
    site.retrain()
    return site


@pytest.fixture
def campaign(site):
    """Spam that the model takes for good mail."""
    variants = site.writer.series(21, like="ham")
    assert not site.tags(variants)
    return variants
