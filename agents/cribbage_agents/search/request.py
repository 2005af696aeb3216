"""What a search is given: a model of the players, and a request."""

import dataclasses
from collections.abc import Callable

from cribbage_agents.engine.board_values import BoardValues
from cribbage_agents.engine.evaluator import Measure, Position
from cribbage_agents.engine.policy import Policy
from cribbage_agents.util.cache import Cache
from cribbage_agents.util.progress import Progress, quiet
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import Array
from cribbage_env.rules import Rules

FEWEST_SAMPLES = 20
USUAL_SAMPLES = 2000
MAX_SAMPLES = 50_000
_CACHE_BYTES = 1_500_000_000  # Room for one solve from the lead.
_EVERY_MEASURE = tuple(measure for measure in Measure if measure != Measure.OWN_SCALE)


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """How the seats are taken to keep and play, and what the scores after a deal are worth."""

    rules: Rules
    policy: Policy
    board: Callable[[int], BoardValues]
    """The board table for a reward."""
    is_opponent: bool = False
    """The other seats are known to follow the policy, so the best move is the best against it."""
    alternatives: tuple[Policy, ...] = ()
    """Other ways to play, for rollouts near the end of the board."""
    cache: Cache = dataclasses.field(default_factory=lambda: Cache(_CACHE_BYTES))
    """What has been worked out for this model already."""


@dataclasses.dataclass(frozen=True)
class Request:
    quick: bool = False
    """Roll out, even where a solve is possible."""
    thorough: bool = False
    """`--solve`: solve for longer, and find a best response however early in the play it is."""
    one_solve: bool = False
    """Give only a mix, from one solve that all of a deal's later moves follow too."""
    reward: int = WIN
    measures: tuple[Measure, ...] = _EVERY_MEASURE
    explain: bool = False
    """Give the ranges, the replies and the spreads too."""
    own_range: bool = False
    """From a solve, give the mover's range too, as an onlooker would have it."""
    solved_from: Position | None = None
    """An earlier position of this play, whose solve is followed down in place of a new one."""
    moves: Array | None = None
    """With `quick`: value only these, in this order."""
    samples: int = USUAL_SAMPLES
    key: int = 0
    """The seed, as the kernel's random numbers take it."""
    threads: int = 1
    progress: Progress = quiet
