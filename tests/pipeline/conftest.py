import pytest

from itemix.pipeline.config import Config
from itemix.pipeline.defaults import load_default_config


@pytest.fixture(scope="session")
def raw_config(project_root):
    """The default config, as nested dictionaries."""
    return load_default_config(project_root)


@pytest.fixture(scope="session")
def config(raw_config):
    """The default config, as its pydantic model."""
    return Config(**raw_config)
