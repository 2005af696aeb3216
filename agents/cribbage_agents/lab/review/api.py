"""What each decision in recorded games cost, and how much of each result was luck."""

import contextlib
import dataclasses
import itertools
import os
from collections.abc import Iterable

from cribbage_agents.bots.specs import Spec, usual_bot
from cribbage_agents.engine.policy import Policy
from cribbage_agents.lab.advise.api import FEWEST_SAMPLES, MAX_SAMPLES
from cribbage_agents.lab.deals import seated
from cribbage_agents.lab.review.luck import GameResult, result_of
from cribbage_agents.lab.review.patterns import PlayerReview, player_review
from cribbage_agents.lab.review.verdicts import Judging, Verdict, verdicts_on
from cribbage_agents.util.processes import thread_count
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_env.errors import CribbageError, quoted, whole_number
from cribbage_env.kernel.rng import derive
from cribbage_env.position import kernel_seed
from cribbage_env.records import nth_record, read_records
from cribbage_env.replay import GameRecord, Miscount
from cribbage_env.rules import Rules

_MOST_GAMES = 10**9
_NAMES_SHOWN = 8


@dataclasses.dataclass(frozen=True)
class Review:
    games: int
    samples: int
    seed: int
    players: tuple[PlayerReview, ...]
    decisions: tuple[Verdict, ...]
    left_out: int = 0
    """How many discards and plays in transcripts were from a hand that is not known."""
    miscounts: tuple[Miscount, ...] = ()
    notes: tuple[str, ...] = ()
    """What had to be assumed in reading transcripts."""
    results: tuple[GameResult, ...] = ()
    player: str | None = None
    """The one player that was asked for, spelled as in the file."""


def read_games(
    path: str | os.PathLike[str], games: int | None, game: int | None
) -> dict[int, GameRecord]:
    """By their places in the file. All are read now, so that damage is found before long work."""
    if game is not None:
        if games is not None:
            raise CribbageError("give one game or a number of games, not both")
        game = whole_number("game", game, 1, _MOST_GAMES)
        return {game: nth_record(path, game)}
    most = None if games is None else whole_number("games", games, 1, _MOST_GAMES)
    if not (records := dict(enumerate(itertools.islice(read_records(path), most), 1))):
        raise CribbageError(f"{path} has no games")
    return records


def _players(record: GameRecord) -> list[str]:
    """In a game of pegging alone, a bot that has no seat makes the discards."""
    return [*record.bots, *(decision.bot for decision in record.decisions())]


def _as_recorded(player: str, records: Iterable[GameRecord]) -> str:
    """A name, whose letter case matters only if two players' names differ in nothing else."""
    if not isinstance(player, str):
        raise CribbageError(f"player must be a name, not {quoted(player)}")
    names = list(dict.fromkeys(name for record in records for name in _players(record)))
    alike = [name for name in names if name.casefold() == player.strip().casefold()]
    if player in names or len(alike) == 1:
        return player if player in names else alike[0]
    listed = ", ".join(map(quoted, names[:_NAMES_SHOWN])) + ", ..." * (len(names) > _NAMES_SHOWN)
    raise CribbageError(f"no player is named {quoted(player)}; the players are {listed}")


def review_games(
    records: dict[int, GameRecord],
    player: str | None,
    bot: Spec | None,
    samples: int,
    seed: int,
    threads: int | None,
    progress: Progress,
) -> Review:
    """Every seat is judged, even for one `player`: its skill is measured against the others'."""
    samples = whole_number("samples", samples, FEWEST_SAMPLES, MAX_SAMPLES)
    key, threads, progress = kernel_seed(seed), thread_count(threads), checked(progress)
    if player is not None:
        player = _as_recorded(player, records.values())
        records = {game: record for game, record in records.items() if player in _players(record)}
    verdicts: list[Verdict] = []
    results: list[GameResult] = []
    models: dict[Rules, Policy] = {}
    with contextlib.ExitStack() as stack:
        for done, (game, record) in enumerate(records.items(), 1):
            if (rules := record.game.rules) not in models:
                spec = usual_bot(rules) if bot is None else bot
                models[rules] = stack.enter_context(seated(spec, rules))
            judging = Judging(bot, models[rules], samples, derive(key, game), threads)
            judged = verdicts_on(record, game, judging)
            results.append(result_of(record, game, judged, judging))
            verdicts += [verdict for verdict in judged if player in (None, verdict.player)]
            progress(done / len(records), f"{done:,} of {len(records):,} games")
    names = dict.fromkeys(verdict.player for verdict in verdicts)
    return Review(
        games=len(records),
        samples=samples,
        seed=seed,
        players=tuple(player_review(name, verdicts) for name in names),
        decisions=tuple(verdicts),
        left_out=sum(record.left_out for record in records.values()),
        miscounts=tuple(miscount for record in records.values() for miscount in record.miscounts),
        notes=tuple(note for record in records.values() for note in record.notes),
        results=tuple(results),
        player=player,
    )


def review(
    path: str | os.PathLike[str],
    *,
    games: int | None = None,
    game: int | None = None,
    player: str | None = None,
    bot: Spec | None = None,
    samples: int = 200,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Review:
    """Price every decision in records or a transcript, in its first `games`, or in one `game`."""
    records = read_games(path, games, game)
    return review_games(records, player, bot, samples, seed, threads, progress)
