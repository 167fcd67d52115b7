import pytest

from stack import Stack


def test_empty():
    with pytest.raises(IndexError):
        Stack().pop()
