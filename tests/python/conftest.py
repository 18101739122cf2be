"""These tests run against the installed package. DEEPT names a built command, for those that compare with it."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def models():
    return ROOT / "examples/models"


@pytest.fixture
def command():
    program = Path(os.environ.get("DEEPT", ROOT / "build/deept"))
    if not program.exists():
        pytest.skip(f"there is no command at {program}")

    def run(*arguments):
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, check=True)
        return [json.loads(line) for line in done.stdout.splitlines()] if "--json" in arguments else done.stdout

    return run


@pytest.fixture(scope="session")
def plane():
    """Logits 3a + 4b and 1, imported."""
    import deept

    layer = torch.nn.Linear(2, 2).eval()
    layer.load_state_dict({"weight": torch.tensor([[3.0, 4], [0, 0]]), "bias": torch.tensor([0.0, 1])})
    return deept.load(layer, torch.zeros(1, 2))
