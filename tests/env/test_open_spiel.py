"""OpenSpiel as a second opinion, deal by deal. docs/rules.md says where the two differ."""

import random

import pyspiel
import pytest

import cribbage_env as ce


def cards_of(state, action):
    return frozenset(state.action_to_string(action).split()[1:])


def draw(state, rng, cards):
    drawn = []
    for _ in range(cards):
        action = rng.choice(state.legal_actions())
        drawn += cards_of(state, action)
        state.apply_action(action)
    return drawn


def compare_deal(state, rules, dealer, rng):
    """Play their deal, then ours from its cards. False for a game's last deal."""
    players, size = rules.players, rules.hand_size
    before = [int(points) for points in state.returns()]
    dealt = draw(state, rng, players * size + (players == 3))
    hands = [dealt[seat * size :][:size] for seat in range(players)]
    discards = {}
    for _ in range(players):
        action = rng.choice(state.legal_actions())
        discards[state.current_player()] = cards_of(state, action)
        state.apply_action(action)
    (starter,) = draw(state, rng, 1)
    crib_card = dealt[-1] if players == 3 else None
    game = ce.Game(
        rules, task="deal", dealer=dealer, hands=hands, crib_card=crib_card, starter=starter
    )
    for _ in range(players):
        game.discard(discards[game.turn])
    while state.is_player_node():
        actions = state.legal_actions()
        action = rng.choice(actions)
        if card := cards_of(state, action):  # Or else it is an explicit pass.
            assert game.turn == state.current_player()
            assert {frozenset(move) for move in game.legal_moves()} == {
                cards_of(state, a) for a in actions
            }
            game.play(card)
        state.apply_action(action)
    if state.is_terminal():
        return False
    assert game.over
    crib, ours = game.events[-1].cards, list(game.scores)
    if len({card[1] for card in crib}) == 1 and crib[0][1] != starter[1]:
        ours[dealer % rules.sides] += 4
    assert (
        ours == [after - b for after, b in zip(state.returns(), before, strict=True)][: rules.sides]
    )
    return True


@pytest.mark.parametrize("players", [2, 3, 4])
def test_deals_agree(players):
    rng, compared = random.Random(players), 0
    while compared < 400:
        state, deal = pyspiel.load_game("cribbage", {"players": players}).new_initial_state(), 0
        while compare_deal(state, ce.Rules(players), deal % players, rng):
            deal += 1
        compared += deal
