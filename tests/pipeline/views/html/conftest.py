import functools

import pytest

from tests.pipeline.tools.demo.scored import scored_demo
from tests.pipeline.views.html import cases
from tests.pipeline.views.html.browser import chromium


@pytest.fixture
def demo(tmp_path_factory):
    return scored_demo(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def scored(tmp_path_factory):
    """Scores a case once. Tests must leave its tables as they are."""
    return functools.cache(lambda case: cases.scored(case, tmp_path_factory.mktemp(case.__name__)))


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
