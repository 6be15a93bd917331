"""Warnings, for problems that must not stop the program."""

import warnings


class StatwireWarning(UserWarning):
    """Something could not be read or recorded."""


def warn(text: str) -> None:
    warnings.warn(text, StatwireWarning, stacklevel=3)
