"""The distillation learner's keys in a config."""

from pydantic import Field

from cribbage_agents.agent.weights import MAX_LAYERS
from cribbage_agents.learn.train_state import NetworkSettings, Optimiser, Width, Widths


class Settings(NetworkSettings):
    """configs/champion-endgame.toml explains each key."""

    endgame_hidden: Widths = Field([256, 64, 64])
    new_discard_hidden: list[Width] = Field([], max_length=MAX_LAYERS)
    optimiser: Optimiser = "soap"
    learning_rate: float = Field(0.007, gt=0, le=1)
    weight_decay: float = Field(0.05, ge=0, le=1)
    solve_within: int = Field(30, ge=1, le=121)
    play_within: int = Field(20, ge=1, le=121)
    solving_steps: int = Field(148, ge=1, le=2000)
    whole_plays: int = Field(20, ge=0, le=4000)
    last_holes_plays: int = Field(56, ge=0, le=4000)
    iterations: int = Field(10, ge=1, le=1000)
    batches: int = Field(32, ge=1, le=256)
    discard_batches: int = Field(16, ge=1, le=256)
    batch_size: int = Field(2048, ge=8, le=16_384)
    board_deals: int = Field(65_536, ge=64, le=2**18)
    region_deals: int = Field(0, ge=0, le=2**16)
