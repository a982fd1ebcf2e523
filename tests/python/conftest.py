"""Tests of the Python package. `.ci/run python` runs them, with the command and MediaPipe's models that they need."""

import pytest


@pytest.fixture(params=["compute", "fragment"])
def backend(request):
    return request.param
