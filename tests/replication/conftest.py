import pytest

from itemix.pipeline.config import Config
from itemix.pipeline.defaults import load_default_config
from itemix.replication.simulate import simulate_replication


@pytest.fixture(scope="session")
def raw_config(project_root):
    return load_default_config(project_root)


@pytest.fixture(scope="session")
def config(raw_config):
    return Config(**raw_config)


@pytest.fixture(scope="session")
def simulate_design(config):
    def simulate(name, index=0, **overrides):
        """Return replication `index` of the configured design `name`, with `overrides` applied."""
        design = getattr(config.designs, name).model_copy(update=overrides)
        return simulate_replication(design, 99, name, index)

    return simulate
