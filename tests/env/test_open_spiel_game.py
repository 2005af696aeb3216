"""The rank game as OpenSpiel plays it."""

import copy
import pickle
import random
import subprocess
import sys

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms import cfr, exploitability

import cribbage_agents as ca
import cribbage_env as ce
import cribbage_env.open_spiel


def load(ranks, **params):
    return pyspiel.load_game("cribbage_ranks", {"ranks": ranks, **params})


def state_after(game, *moves):
    state = game.new_initial_state()
    for move in moves:
        state.apply_action(state.string_to_action(move))
    return state


class UniformOverRanks:
    def probabilities(self, observation, action_mask):
        first_of_its_rank = np.arange(action_mask.shape[1]) % 4 == 0
        return action_mask * first_of_its_rank


@pytest.mark.parametrize(
    ("ranks", "rules"),
    [
        ("5 K", "standard"),
        pytest.param("A 5 K", "standard", marks=pytest.mark.slow),
        pytest.param("7 8 9", "kitty", marks=pytest.mark.slow),
    ],
)
def test_the_uniform_policy_is_as_exploitable_as_we_find_it(ranks, rules):
    game = load(ranks, rules=rules)
    theirs = exploitability.exploitability(game, policy.UniformRandomPolicy(game))
    ours = ca.exploit(UniformOverRanks(), task="ranks", ranks=ranks, rules=rules)
    assert theirs == pytest.approx(ours.exploitability, abs=1e-5)
    over_cards = ca.exploit("random", task="ranks", ranks=ranks, rules=rules)
    assert abs(theirs - over_cards.exploitability) > 0.01


@pytest.mark.slow
def test_its_cfr_reaches_our_value_of_the_game(tmp_path):
    game = load("5 K")
    solver = cfr.CFRPlusSolver(game)
    for _ in range(150):
        solver.evaluate_and_update_policy()
    found = exploitability.nash_conv(game, solver.average_policy(), return_only_nash_conv=False)
    assert found.nash_conv < 0.01
    response = exploitability.best_response(game, solver.average_policy(), 1)
    value = ca.solve(out=tmp_path / "solution", ranks="5 K").value
    assert response["on_policy_value"] == pytest.approx(value, abs=0.01)


@pytest.mark.parametrize(
    "name",
    ["cribbage_ranks", "cribbage_ranks(ranks=5 K)", "cribbage_ranks(ranks=A56K,rules=kitty)"],
)
def test_open_spiels_own_game_tests_pass(name):
    pyspiel.random_sim_test(pyspiel.load_game(name), num_sims=3, serialize=True, verbose=False)


def test_it_is_the_environments_game():
    ranks = "A 5 6 K"
    game = load(ranks)
    env = ce.env(task="ranks", ranks=ranks, reward="points")
    rng = random.Random(0)
    for seed in range(40):
        env.reset(seed=seed, options={"dealer": 1})
        hands = [" ".join(card[0] for card in env.game.view(seat).hand) for seat in (0, 1)]
        state = state_after(game, *hands)
        while not state.is_terminal():
            for seat, agent in enumerate(env.possible_agents):
                seen = env.observe(agent)["observation"].tolist()
                assert (
                    state.information_state_tensor(seat) == state.observation_tensor(seat) == seen
                )
            assert state.current_player() == env.game.turn
            legal = {state.action_to_string(action) for action in state.legal_actions()}
            assert legal == {card[0] for (card,) in env.game.legal_moves()}
            rank = rng.choice(sorted(legal))
            state.apply_action(state.string_to_action(rank))
            env.step(4 * "A23456789TJQK".index(rank))
        pone, dealer = env.game.scores
        assert state.returns() == [pone - dealer, dealer - pone]


def test_strings_and_tensors_name_the_same_information_states_and_forget_nothing():
    found = set()

    def walk(state, memories):
        player = state.current_player()
        if state.is_player_node():
            string = state.information_state_string()
            found.add((string, tuple(state.information_state_tensor()), memories[player]))
        for action in state.legal_actions():
            later = list(memories)
            if state.is_player_node():
                later[player] += (string, action)
            walk(state.child(action), later)

    walk(load("5 K").new_initial_state(), [(), ()])
    assert len({string for string, _, _ in found}) == len(found) > 100
    assert len({tensor for _, tensor, _ in found}) == len(found)


def test_a_seat_sees_its_own_hand_and_the_play():
    game = load("A 5 6 K")
    assert (game.num_distinct_actions(), game.max_chance_outcomes()) == (4, 35)
    state = state_after(game, "5 K K K", "A 6 6 K", "K", "K", "K", "A")
    plays = "pone K, dealer K, pone K, dealer A"
    assert state.information_state_string(0) == f"pone [5 K K K]: {plays}"
    assert state.information_state_string(1) == f"dealer [A 6 6 K]: {plays}"
    state = state_after(game, "5 K K K", "5 6 6 K", "K", "K", "K")
    assert state.information_state_string(0).endswith("pone K, dealer go, pone go")


def test_games_and_states_are_copied_and_stored():
    game = load("9,8,7", rules="kitty")
    state = state_after(game, "7 7 8 9", "8 8 9 9", "7", "8")
    copies = [state.clone(), copy.deepcopy(state), pickle.loads(pickle.dumps(state))]
    copies.append(
        pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))[1]
    )
    for other_game in (pickle.loads(pickle.dumps(game)), copy.deepcopy(game)):
        assert str(other_game) == "cribbage_ranks(ranks=7 8 9,rules=kitty)"
        copies.append(other_game.deserialize_state(state.serialize()))
    for other in copies:
        other.apply_action(2)
        assert str(other) == "pone [7 7 8 9] dealer [8 8 9 9]: pone 7, dealer 8, pone 9, dealer go"
    assert str(state).endswith("pone 7, dealer 8")


def test_its_rl_environment_plays_a_deal():
    env = rl_environment.Environment(load("A 5 6 K"), seed=0)
    step = env.reset()
    for _ in range(8):
        player = step.observations["current_player"]
        step = env.step(step.observations["legal_actions"][player][:1])
    assert step.last()
    assert step.rewards == env.get_state.returns()


def test_bad_input_is_refused():
    with pytest.raises(ce.CribbageError, match="at least 2 ranks"):
        load("5")
    with pytest.raises(ce.CribbageError, match="did you mean 'kitty'"):
        load("5 K", rules="kity")
    state = state_after(load("5 K"), "5 5 5 5")
    with pytest.raises(ce.IllegalMove):
        state.apply_action(0)  # There are no more fives.
    state.apply_action(state.string_to_action("K K K K"))
    with pytest.raises(ce.IllegalMove, match=r"legal actions, \[0\]"):
        state.apply_action(1)
    assert len(state.history()) == 2


@pytest.mark.slow
def test_open_spiel_is_optional():
    code = "import sys; sys.modules['pyspiel'] = None; import cribbage_env as ce; print(ce.Game())"
    code += "; import cribbage_env.open_spiel"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "<Game" in done.stdout
    assert done.stderr.strip().endswith("install it with: pip install open_spiel")
