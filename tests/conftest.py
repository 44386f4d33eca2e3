from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from onert_py.compiler import pipeline  # noqa: E402
from tests.support.table import ENGINES  # noqa: E402
from tests.support.verifying import verified  # noqa: E402

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def verified_passes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "PASSES", tuple(map(verified, pipeline.PASSES)))
        yield


@pytest.fixture(params=ENGINES)
def engine(request):
    """NumPy, then each instruction set; pass it to `tests.support.table.load`."""
    return request.param


@pytest.fixture(scope="session")
def shared():
    """The folder of outside models and samples, where there is one."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("there is no shared folder beside the checkout")
    return folder
