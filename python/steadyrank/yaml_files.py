"""Reading the user's YAML files: cards and recipes."""

from os import PathLike
from pathlib import Path
from typing import Any

from steadyrank.errors import SteadyrankError


def read_yaml(path: str | PathLike[str]) -> dict[Any, Any] | list[Any]:
    """The mapping or list in a YAML file."""
    import yaml

    try:
        content = yaml.safe_load(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise SteadyrankError(f"{path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise SteadyrankError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict | list):
        raise SteadyrankError(f"{path} must hold a YAML mapping, with one `name: value` on a line.")
    return content
