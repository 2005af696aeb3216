"""The rank game for OpenSpiel. Importing this module registers it as `cribbage_ranks`.

Chance deals the pone's hand and then the dealer's, each in one step and by ranks alone, which keeps
the tree small. Every card is then played by the kernel.
"""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cribbage_env import position, spaces
from cribbage_env.errors import CribbageError, IllegalMove, quoted
from cribbage_env.kernel import single
from cribbage_env.kernel.cards import KEPT, SUITS, of_rank, only, rank_of
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.outcome import POINTS
from cribbage_env.kernel.state import GAME, OVER, PLAYED, SAID_GO, Games
from cribbage_env.kernel.turns import legal_cards
from cribbage_env.notation import RANK_LETTERS
from cribbage_env.rules import Rules
from cribbage_env.view import read_log

try:
    import pyspiel
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        "cribbage_env.open_spiel needs OpenSpiel; install it with: pip install open_spiel",
        name="pyspiel",
    ) from None

_ROLES = ("pone", "dealer")
_PONE, _DEALER = range(len(_ROLES))  # They are the players' numbers, and the kernel's seats.
_CHANCE = int(pyspiel.PlayerId.CHANCE)
_TERMINAL = int(pyspiel.PlayerId.TERMINAL)
_CACHED_NODES = 30_000  # The whole tree of three ranks.

Ranks = tuple[int, ...]
History = tuple[int, ...]  # The two chance outcomes, and then the actions.


def _letters(ranks: Ranks) -> str:
    return " ".join(RANK_LETTERS[rank] for rank in ranks)


_DEFAULTS = {"ranks": _letters(position.WHOLE_DECK), "rules": "standard"}
_GAME_TYPE = pyspiel.GameType(
    short_name="cribbage_ranks",
    long_name="Cribbage pegging by ranks",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=len(_ROLES),
    min_num_players=len(_ROLES),
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_DEFAULTS,
)


class _Node(NamedTuple):
    """What a history leads to. States share it, so it is never changed."""

    player: int
    record: bytes = b""  # The kernel's, once both hands are dealt.
    legal_actions: tuple[int, ...] = ()
    plays: str = ""
    dealer_return: float = 0.0


def _games(record: bytes) -> Games:
    return np.frombuffer(bytearray(record), GAME)


def _ways_to_deal(hand: Ranks, gone: Ranks) -> int:
    left = {rank: SUITS - gone.count(rank) for rank in hand}
    return math.prod(math.comb(cards, hand.count(rank)) for rank, cards in left.items())


def _take_cards(hand: Ranks, taken: int) -> int:
    """Cards of these ranks that are not yet taken. Their suits make no difference."""
    cards = 0
    for rank in hand:
        free = of_rank(rank) & ~taken & ~cards
        cards |= only(free.bit_length() - 1)
    return cards


class _Tree:
    """The game's nodes, made as they are asked for."""

    def __init__(self, rules: Rules, deck: Ranks) -> None:
        self.rules = rules
        self.deck = deck
        self.hands = list(itertools.combinations_with_replacement(deck, KEPT))
        self._blank = position.blank(rules, "ranks", ranks=_letters(deck), dealer=_DEALER)
        self.node = functools.lru_cache(_CACHED_NODES)(self._new_node)
        self.chances = functools.lru_cache(len(_ROLES))(self._new_chances)

    def _new_chances(self, history: History) -> dict[int, float]:
        """Of each hand that can be dealt next, by its place in `hands`."""
        gone = self.hands[history[_PONE]] if history else ()
        all_ways = math.comb(SUITS * len(self.deck) - len(gone), KEPT)
        ways = [_ways_to_deal(hand, gone) for hand in self.hands]
        return {outcome: count / all_ways for outcome, count in enumerate(ways) if count}

    def _deal(self, history: History) -> Games:
        games = self._blank.copy()
        pones_cards = _take_cards(self.hands[history[_PONE]], 0)
        games["hand"][0, _PONE] = pones_cards
        games["hand"][0, _DEALER] = _take_cards(self.hands[history[_DEALER]], pones_cards)
        start_all(games, 0, 0)
        return games

    def _play(self, before: _Node, action: int) -> Games:
        games = _games(before.record)
        rewards = np.zeros(len(_ROLES), np.float32)
        single.try_action(games, SUITS * self.deck[action], games, POINTS, rewards)
        return games

    def _new_node(self, history: History) -> _Node:
        if len(history) < len(_ROLES):
            return _Node(_CHANCE)
        if len(history) == len(_ROLES):
            games = self._deal(history)
        else:
            games = self._play(self.node(history[:-1]), history[-1])
        g = games[0]
        plays = ", ".join(
            f"{_ROLES[seat]} {RANK_LETTERS[rank_of(card)] if kind == PLAYED else 'go'}"
            for kind, seat, card, _ in read_log(g)
            if kind in (PLAYED, SAID_GO)
        )
        if g["phase"] == OVER:
            net_pegging = float(g["scores"][_DEALER] - g["scores"][_PONE])
            return _Node(_TERMINAL, games.tobytes(), (), plays, net_pegging)
        cards = int(legal_cards(g))
        legal = tuple(action for action, rank in enumerate(self.deck) if cards & of_rank(rank))
        return _Node(int(g["turn"]), games.tobytes(), legal, plays)


class RankGame(pyspiel.Game):  # type: ignore[misc]
    """An action is a place among the deck's ranks, from the lowest."""

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        given = _DEFAULTS | dict(params or {})
        self.tree = _Tree(Rules.preset(given["rules"]), position.read_ranks(given["ranks"]))
        info = pyspiel.GameInfo(
            num_distinct_actions=len(self.tree.deck),
            max_chance_outcomes=len(self.tree.hands),
            num_players=len(_ROLES),
            min_utility=-position.OUT_OF_REACH,
            max_utility=position.OUT_OF_REACH,
            utility_sum=0.0,
            max_game_length=len(_ROLES) * KEPT,
        )
        # OpenSpiel writes the parameters as text, and would misread a deck such as 789 or 7,8,9.
        super().__init__(_GAME_TYPE, info, given | {"ranks": _letters(self.tree.deck)})

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.get_parameters(),)  # OpenSpiel's own would lose the tree.

    def new_initial_state(self) -> "RankState":
        return RankState(self)

    def max_chance_nodes_in_history(self) -> int:
        return len(_ROLES)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "RankObserver":
        if params:
            raise CribbageError(f"an observer takes no parameters, not {quoted(params)}")
        one_seat = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if iig_obs_type and not (
            iig_obs_type.public_info and iig_obs_type.private_info == one_seat
        ):
            raise CribbageError("the only observation is one seat's hand together with the play")
        return RankObserver(self.tree.rules)


class RankState(pyspiel.State):  # type: ignore[misc]
    """It keeps nothing but OpenSpiel's own history, so it is quick to clone and small to store."""

    @property
    def _tree(self) -> _Tree:
        return self.get_game().tree

    @property
    def node(self) -> _Node:
        return self._tree.node(tuple(self.history()))

    def current_player(self) -> int:
        return self.node.player

    def is_terminal(self) -> bool:
        return self.node.player == _TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self._tree.chances(tuple(self.history())).items())

    def _legal_actions(self, player: int) -> Sequence[int]:
        return self.node.legal_actions

    def _apply_action(self, action: int) -> None:
        """OpenSpiel adds the action to the history, so it only has to be checked."""
        node = self.node
        history = tuple(self.history())
        legal = self._tree.chances(history) if node.player == _CHANCE else node.legal_actions
        if action not in legal:
            raise IllegalMove(
                f"action {action} is not one of the legal actions, {quoted([*legal])}"
            )

    def _action_to_string(self, player: int, action: int) -> str:
        if player == _CHANCE:
            return _letters(self._tree.hands[action])
        return RANK_LETTERS[self._tree.deck[action]]

    def returns(self) -> list[float]:
        """Each player's pegging less the other's, once the play is over."""
        dealer_return = self.node.dealer_return
        return [-dealer_return, dealer_return]

    def described(self, players: Sequence[int]) -> str:
        """The hands that these players were dealt, and then the play."""
        outcomes = self.history()[: len(_ROLES)]
        parts = []
        for player in players:
            hand = self._tree.hands[outcomes[player]] if player < len(outcomes) else ()
            parts.append(f"{_ROLES[player]} [{_letters(hand)}]")
        return f"{' '.join(parts)}: {self.node.plays}".strip()

    def __str__(self) -> str:
        return self.described([_PONE, _DEALER])


class RankObserver:
    """The environment's observation. It has the whole play, so it is the information state too."""

    def __init__(self, rules: Rules) -> None:
        size, actions = spaces.sizes(rules)
        self._observation = np.zeros(size, np.uint8)
        self._mask = np.zeros(actions, np.int8)
        self.tensor = np.zeros(size, np.float32)
        layout = spaces.observation_layout(rules)
        self.dict = {name: self.tensor[part] for name, part in layout.items()}

    def set_from(self, state: RankState, player: int) -> None:
        if record := state.node.record:
            single.observe(_games(record), player, self._observation, self._mask)
            self.tensor[:] = self._observation
        else:
            self.tensor[:] = 0

    def string_from(self, state: RankState, player: int) -> str:
        return state.described([player])


pyspiel.register_game(_GAME_TYPE, RankGame)
