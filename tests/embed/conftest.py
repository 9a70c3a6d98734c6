import pytest

from moonlet import Lua


@pytest.fixture(params=["off", "auto", "always", pytest.param("native-always", marks=pytest.mark.native)])
def jit(request):
    return request.param


@pytest.fixture
def lua(jit):
    return Lua(jit=jit)
