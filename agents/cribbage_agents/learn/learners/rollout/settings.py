"""The rollout learner's keys in a config."""

from pydantic import Field

from cribbage_agents.learn.config import NameOrClass
from cribbage_agents.learn.past_agents import PoolSettings
from cribbage_agents.learn.train_state import NetworkSettings, Optimiser


class Settings(PoolSettings, NetworkSettings):
    """configs/default.toml explains each key."""

    network: NameOrClass = "reply_mlp"
    optimiser: Optimiser = "soap"
    temperature: float = Field(0.05, ge=0, le=10)
    lookahead: bool = True
    book_iterations: int = Field(0, ge=0, le=1000)
    teacher: str = ""
    teacher_weight: float = Field(0.5, ge=0, le=1)
    shards: int = Field(8, ge=1, le=256)
    games_per_shard: int = Field(256, ge=8, le=16_384)
    rounds: int = Field(4, ge=1, le=1024)
    discard_batches: int = Field(2, ge=1, le=1024)
    play_batches: int = Field(8, ge=1, le=1024)
    discards_tried: int = Field(5, ge=2, le=15)
    discard_share: float = Field(0.15, gt=0, le=1)
    first_card_share: float = Field(0.4, gt=0, le=1)
    explore: float = Field(0.1, ge=0, le=1)
    board_deals: int = Field(8192, ge=64, le=2**18)
    region_deals: int = Field(0, ge=0, le=2**16)
    final_region_deals: int = Field(0, ge=0, le=2**16)
    keep_board: bool = False
    endgame_share: float = Field(0.0, ge=0, le=1)
    refit_every: int = Field(20, ge=1)
