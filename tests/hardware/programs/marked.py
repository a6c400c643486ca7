"""Tests under the marker, for the framework that FRAMEWORK names. The last two must fail."""

import os

import pytest
import work

pytestmark = pytest.mark.hiwater_no_leaks
framework = work.FRAMEWORKS[os.environ["FRAMEWORK"]]()
kept = []


def test_first_use():
    assert framework.work() > 0


def test_second_use():
    assert framework.work() > 0


def test_kept_array():
    kept.append(framework.matrix(1024))


def test_raw_leak():
    work.leak()
