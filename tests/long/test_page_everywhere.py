"""The page's tests in Firefox too, and at the width of a phone."""

import pytest
from heavy.test_page import *  # noqa: F403
from heavy.test_page_answers import *  # noqa: F403
from heavy.test_page_use import *  # noqa: F403


@pytest.fixture(params=[("chromium", 360), ("firefox", 360), ("firefox", 1280)], ids="{0[0]}-{0[1]}".format)
def screen(request):
    return request.param
