"""The installed release of Ray. It can be imported before Ray is."""

from importlib.metadata import version

# Of Ray 2.MINOR.
MINOR = int(version("ray").split(".")[1])
