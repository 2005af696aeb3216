"""What each decision in recorded games cost, and how much of each result was luck."""

import contextlib
import dataclasses
from collections.abc import Sequence

from cribbage_agents.agent.models import model_like, model_of
from cribbage_agents.bots.specs import Spec, usual_bot
from cribbage_agents.lab.advise.api import read_request
from cribbage_agents.lab.deals import seated
from cribbage_agents.lab.review.luck import GameResult, result_of
from cribbage_agents.lab.review.patterns import PlayerReview, player_review
from cribbage_agents.lab.review.reading import Paths, Source, read_games
from cribbage_agents.lab.review.verdicts import Reviewer, Verdict, verdicts_on
from cribbage_agents.search.ranking import RANKING_MEASURES
from cribbage_agents.search.request import Request
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel.outcome import WIN
from cribbage_env.replay import GameRecord, Miscount
from cribbage_env.rules import Rules

SCREEN_SAMPLES = 200
_NAMES_SHOWN = 8


@dataclasses.dataclass(frozen=True)
class Review:
    games: int
    samples: int
    seed: int
    quick: bool
    player: str | None
    """The one player that was asked for, spelled as in the file."""
    players: tuple[PlayerReview, ...]
    decisions: tuple[Verdict, ...]
    results: tuple[GameResult, ...]
    left_out: int
    """How many discards and plays in transcripts were from a hand that is not known."""
    miscounts: tuple[Miscount, ...]
    notes: tuple[str, ...]
    """What had to be assumed in reading transcripts."""


def _players(record: GameRecord) -> list[str]:
    """In a game of pegging alone, a bot that has no seat makes the discards."""
    return [*record.bots, *(decision.bot for decision in record.decisions())]


def _as_recorded(player: str, sources: Sequence[Source]) -> str:
    """A name, whose letter case matters only if two players' names differ in nothing else."""
    if not isinstance(player, str):
        raise CribbageError(f"player must be a name, not {quoted(player)}")
    names = list(dict.fromkeys(name for source in sources for name in _players(source.record)))
    if player in names:
        return player
    alike = [name for name in names if name.casefold() == player.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    listed = ", ".join(map(quoted, names[:_NAMES_SHOWN]))
    if len(names) > _NAMES_SHOWN:
        listed += ", ..."
    raise CribbageError(f"no player is named {quoted(player)}; the players are {listed}")


def _reviewer(
    bot: Spec | None, rules: Rules, request: Request, stack: contextlib.ExitStack
) -> Reviewer:
    policy = stack.enter_context(seated(usual_bot(rules) if bot is None else bot, rules))
    model = model_like(policy, rules) if bot is None else model_of(policy, rules)
    model.board(WIN)  # It is kept, so the threads need not each fit it.
    return Reviewer(bot, policy, model, request)


def _progress_of_game(progress: Progress, done: int, games: int) -> Progress:
    def report(share: float, remark: str) -> None:
        progress((done + share) / games, f"game {done + 1:,} of {games:,}, {remark}")

    return report


def review_games(
    sources: Sequence[Source],
    *,
    player: str | None = None,
    bot: Spec | None = None,
    quick: bool = False,
    samples: int = SCREEN_SAMPLES,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Review:
    """Every seat is judged, even for one `player`: its skill is measured against the others'."""
    request = read_request(quick=quick, samples=samples, seed=seed, threads=threads)
    request = dataclasses.replace(request, measures=RANKING_MEASURES, explain=False)
    progress = checked(progress)
    if player is not None:
        player = _as_recorded(player, sources)
        sources = [source for source in sources if player in _players(source.record)]
    verdicts: list[Verdict] = []
    results: list[GameResult] = []
    reviewers: dict[Rules, Reviewer] = {}
    with contextlib.ExitStack() as stack:
        for done, source in enumerate(sources):
            rules = source.record.game.rules
            if rules not in reviewers:
                reviewers[rules] = _reviewer(bot, rules, request, stack)
            report = _progress_of_game(progress, done, len(sources))
            judged = verdicts_on(source, reviewers[rules], report)
            results.append(result_of(source, judged, reviewers[rules]))
            verdicts += [verdict for verdict in judged if player in (None, verdict.player)]
            report(1, "done")
    records = [source.record for source in sources]
    names = dict.fromkeys(verdict.player for verdict in verdicts)
    return Review(
        games=len(sources),
        samples=request.samples,
        seed=seed,
        quick=quick,
        player=player,
        players=tuple(player_review(name, verdicts) for name in names),
        decisions=tuple(verdicts),
        results=tuple(results),
        left_out=sum(record.left_out for record in records),
        miscounts=tuple(miscount for record in records for miscount in record.miscounts),
        notes=tuple(note for record in records for note in record.notes),
    )


def review(
    path: Paths,
    *,
    games: int | None = None,
    game: int | None = None,
    player: str | None = None,
    bot: Spec | None = None,
    quick: bool = False,
    samples: int = SCREEN_SAMPLES,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Review:
    """Price every decision in a file, a folder or a list of them: in all games, or in some."""
    return review_games(
        read_games(path, games, game),
        player=player,
        bot=bot,
        quick=quick,
        samples=samples,
        seed=seed,
        threads=threads,
        progress=progress,
    )
