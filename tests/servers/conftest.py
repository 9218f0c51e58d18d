import pytest

from tests.rig.needs import need


@pytest.fixture(autouse=True, scope="package")
def postfix_and_root():
    need("postfix", root=True)
