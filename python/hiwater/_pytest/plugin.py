"""The entry point of the pytest plugin, which every pytest run loads, however old it is."""

import pluggy
import pytest

# The hooks need `Item.stash` from pytest 7, and new-style wrappers from pluggy.
_IS_SUPPORTED = hasattr(pytest, "StashKey") and hasattr(pluggy, "Result")

if _IS_SUPPORTED:
    pytest_plugins = ["hiwater._pytest.hooks"]
else:

    def pytest_runtest_setup(item: pytest.Item) -> None:
        """A limit that cannot be checked must not pass."""
        if any(marker.name.startswith("hiwater_") for marker in item.iter_markers()):
            pytest.fail("hiwater's markers need pytest 7 and pluggy 1.3, or later", pytrace=False)
