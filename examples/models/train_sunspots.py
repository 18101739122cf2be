"""Train the regressor of forecast.cpp on the yearly sunspot numbers that statsmodels ships.

Needs torch, safetensors and statsmodels.
"""

from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from statsmodels.datasets import sunspots

YEARS, HELD_OUT, UNIT = 12, 40, 100


def main() -> None:
    torch.manual_seed(0)
    series = torch.tensor(sunspots.load_pandas().data["SUNACTIVITY"].to_numpy(), dtype=torch.float32) / UNIT
    past, next_year = series.unfold(0, YEARS + 1, 1).split(YEARS, 1)
    sizes = {"first": (YEARS, 32), "second": (32, 32), "last": (32, 1)}
    layers = torch.nn.ModuleDict({name: torch.nn.Linear(*size) for name, size in sizes.items()})

    def forecast(x: torch.Tensor) -> torch.Tensor:
        """Without the last ReLU, which would stop the gradient."""
        return layers["last"](F.relu(layers["second"](F.relu(layers["first"](x)))))

    optimizer = torch.optim.AdamW(layers.parameters(), 2e-3, weight_decay=0.1)
    for _ in range(1500):
        noisy = past[:-HELD_OUT] + 0.1 * torch.randn_like(past[:-HELD_OUT])
        optimizer.zero_grad()
        F.mse_loss(forecast(noisy), next_year[:-HELD_OUT]).backward()
        optimizer.step()
    error = (F.relu(forecast(past[-HELD_OUT:])) - next_year[-HELD_OUT:]).abs().mean() * UNIT
    print(f"mean absolute error on the last {HELD_OUT} years: {error:.1f}")
    folder = Path(__file__).parent / "sunspots"
    folder.mkdir(exist_ok=True)
    save_file(layers.state_dict(), folder / "model.safetensors")


if __name__ == "__main__":
    main()
