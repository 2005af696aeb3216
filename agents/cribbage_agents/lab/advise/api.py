"""`advise`: from a caller's position and options to every move, ranked."""

from collections.abc import Sequence

import numpy as np

from cribbage_agents.bots.specs import Spec, bot_name, usual_bot
from cribbage_agents.engine.evaluator import MoveValues, Position
from cribbage_agents.lab.advise.result import (
    MEASURE_NAMES,
    Advice,
    as_typed,
    cards_as_typed,
    other_hand,
    ranked_moves,
)
from cribbage_agents.lab.deals import modelled
from cribbage_agents.lab.parse_position import read_position
from cribbage_agents.search.analyse import analyse
from cribbage_agents.search.ranking import best_first, deciding_measure
from cribbage_agents.search.request import (
    FEWEST_SAMPLES,
    MAX_SAMPLES,
    USUAL_SAMPLES,
    Model,
    Request,
)
from cribbage_agents.search.solving import is_solvable
from cribbage_agents.util.processes import thread_count
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_env.errors import CribbageError, choose, switch, whole_number
from cribbage_env.game import Game, position_of
from cribbage_env.kernel.outcome import MATCH, REWARDS
from cribbage_env.kernel.state import PLAY, side_of
from cribbage_env.notation import Cards, as_text, names, tens_note
from cribbage_env.position import MAX_SEED, kernel_seed
from cribbage_env.rules import Rules, as_rules
from cribbage_env.view import view_of


def read_request(
    *,
    quick: bool = False,
    solve: bool = False,
    reward: str = "win",
    samples: int = USUAL_SAMPLES,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Request:
    """A caller's options, checked."""
    if switch("quick", quick) and switch("solve", solve):
        raise CribbageError("--quick asks for rollouts and --solve for a long solve: give one")
    return Request(
        quick=quick,
        thorough=switch("solve", solve),
        reward=choose("reward", reward, REWARDS[: MATCH + 1]),
        explain=True,
        samples=whole_number("samples", samples, FEWEST_SAMPLES, MAX_SAMPLES),
        key=kernel_seed(whole_number("seed", seed, 0, MAX_SEED)),
        threads=thread_count(threads),
        progress=checked(progress),
    )


def _notes(position: Position) -> list[str]:
    notes = []
    if position.suitless:
        notes.append("Your cards without suits make no flush, and a jack gets its mean nobs.")
    if position.tens:
        notes.append(f"The {tens_note(names(position.tens))}.")
    known = {"your discards": position.knows_discards, "the starter": position.knows_starter}
    unknown = [cards for cards, is_known in known.items() if not is_known]
    if unknown:
        notes.append(f"The figures are averages over {' and '.join(unknown)}.")
    return notes


def advice_on(position: Position, model: Model, request: Request, bot: str) -> Advice:
    """`bot` is the model's name."""
    if request.thorough and not is_solvable(position):
        raise CribbageError("--solve is for the play in a whole game of two players")
    return advice_from(analyse(position, model, request), position, model, request, bot)


def advice_from(
    values: MoveValues, position: Position, model: Model, request: Request, bot: str
) -> Advice:
    """For a caller that has analysed the position itself."""
    g = position.game[0]
    rules = model.rules
    seat = int(g["turn"])
    best = best_first(values, request.reward)[0]
    return Advice(
        phase="play" if g["phase"] == PLAY else "discard",
        players=rules.players,
        dealer=bool(seat == g["dealer"]),
        after_dealer=int(seat - g["dealer"]) % rules.players,
        hand=cards_as_typed(int(g["hand"][seat]), position),
        plays=tuple(as_typed(card, position) for _, card in view_of(g, seat, rules).plays),
        count=int(g["count"]),
        scores=tuple(np.roll(g["scores"][: rules.sides], -side_of(g, seat)).tolist()),
        match_points=rules.match_points,
        method=values.method,
        reward=REWARDS[request.reward],
        bot=bot,
        against_bot=model.is_opponent,
        samples=request.samples,
        seed=request.key & MAX_SEED,
        exploitability=values.convergence.exploitability if values.convergence else None,
        iterations=values.convergence.iterations if values.convergence else None,
        note=" ".join([values.note, *_notes(position)]).strip(),
        moves=ranked_moves(position, values, request.reward),
        best_by=MEASURE_NAMES[deciding_measure(values, request.reward, best)],
        others=tuple(other_hand(*each) for each in values.ranges.items() if each[0] != seat),
    )


def advise(
    hand: Cards | Game,
    plays: Cards = "",
    *,
    players: int | None = None,
    dealer: bool | None = None,
    after_dealer: int | None = None,
    starter: str | None = None,
    discards: Cards | None = None,
    scores: Sequence[int] | None = None,
    rules: Rules | str | None = None,
    bot: Spec | None = None,
    reward: str = "win",
    quick: bool = False,
    solve: bool = False,
    samples: int = USUAL_SAMPLES,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Advice:
    """Rank the moves from a hand as it is typed, or those of the seat in turn in a `Game`.

    With a `bot`, it finds the best play against that bot. `quick` asks for rollouts in place of a
    solve, and `solve` for a longer solve.
    """
    request = read_request(
        quick=quick,
        solve=solve,
        reward=reward,
        samples=samples,
        seed=seed,
        threads=threads,
        progress=progress,
    )
    if isinstance(hand, Game):
        others = (players, dealer, after_dealer, starter, discards, scores, rules)
        has_plays = plays is not None and as_text(plays).strip()
        if has_plays or any(given is not None for given in others):
            raise CribbageError("a Game is the whole position: give nothing else with it")
        if hand.phase not in ("discard", "play"):
            raise CribbageError("there is no discard or play to advise on")
        rules = hand.rules
        position = Position(position_of(hand))
    else:
        rules = as_rules(rules, players)
        position = read_position(
            hand, plays, dealer, starter, discards, scores, rules, after_dealer
        )
    with modelled(bot, rules) as model:
        return advice_on(
            position, model, request, bot_name(usual_bot(rules) if bot is None else bot)
        )
