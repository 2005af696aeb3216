import itertools
import math
import random
from collections import Counter

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test
from scipy import stats

import cribbage_env as ce
import reference
from helpers import DATA

LAYOUT = ce.observation_layout()


def with_suits(rng, hands):
    suits = {rank: rng.sample("CDHS", 4) for rank in reference.RANKS}
    return [[rank + suits[rank].pop() for rank in hand] for hand in hands]


@pytest.mark.parametrize("rules", ["standard", "kitty"])
def test_only_ranks_show_and_they_peg_as_in_the_reference(rules):
    rng, rules = random.Random(0), ce.Rules.preset(rules)
    envs = [ce.env(rules=rules, task="ranks", ranks="A 5 6 J", reward="points") for _ in range(2)]
    for _ in range(60):
        ranks, paid = rng.sample("A56J" * 4, 8), Counter()
        hands = [with_suits(rng, [ranks[:4], ranks[4:]]) for _ in envs]
        for env, dealt in zip(envs, hands, strict=True):
            env.reset(rng.getrandbits(32), {"dealer": 1, "hands": dealt})

        def choose(seat, legal, scores, paid=paid):
            one, other = (env.observe(f"player_{seat}") for env in envs)
            assert np.array_equal(one["observation"], other["observation"])
            assert np.array_equal(one["action_mask"], other["action_mask"])
            assert np.array_equal(*(env.state() for env in envs))
            for part in ("discards", "starter", "scores", "points_to_go"):
                assert not one["observation"][LAYOUT[part]].any()
            actions = np.flatnonzero(one["action_mask"])
            assert sorted(actions // 4 + 1) == sorted(reference.rank(card) for (card,) in legal)
            move = rng.choice(legal)
            alike = [action for action in actions if action // 4 + 1 == reference.rank(move[0])]
            for env in envs:
                assert [env.action_of(env.cards_of(action)) for action in alike] == alike
                env.step(rng.choice(alike))
            paid.update(envs[0].rewards)
            return move

        deal = reference.Deal(rules, 1, (0, 0), choose)
        deal.the_play(hands[0])
        assert envs[0].game.over
        assert paid["player_1"] == deal.scores[1] - deal.scores[0]


@pytest.mark.parametrize("ranks", ["5 K", "A 5 K"])
def test_hands_are_dealt_uniformly_from_the_deck(ranks):
    batch = ce.BatchEnv(4000, seed=0, task="ranks", ranks=ranks)
    batch.reset()
    held = batch.state()[:, ce.observation_layout(state=True)["all_hands"]]
    deck = [reference.RANKS.index(rank) for rank in ranks.split()]
    counts = held.reshape(-1, 2, 13, 4).sum(axis=3)[:, :, deck]
    assert (counts.sum(axis=2) == 4).all()
    assert counts.sum(axis=1).max() == 4
    hands = [hand for hand in itertools.product(range(5), repeat=len(deck)) if sum(hand) == 4]
    ways = np.array([math.prod(math.comb(4, n) for n in hand) for hand in hands])
    for seat in (0, 1):
        found = [(counts[:, seat] == hand).all(axis=1).sum() for hand in hands]
        assert stats.chisquare(found, 4000 * ways / ways.sum()).pvalue > 1e-3


def test_every_environment_plays_it():
    arguments = {"task": "ranks", "ranks": "A 5 6 K", "reward": "points"}
    api_test(ce.env(**arguments), num_cycles=20)
    batch = ce.BatchEnv(50, seed=0, **arguments)
    step = batch.reset()
    for _ in range(24):
        assert set(np.nonzero(step.action_mask)[1] // 4) <= {0, 4, 5, 12}
        step = batch.step(batch.random_actions())
    assert step.terminated.all()
    seen, _ = gymnasium.make("cribbage/Cribbage-v0", **arguments).reset(seed=0)
    assert set(np.flatnonzero(seen["action_mask"]) // 4) <= {0, 4, 5, 12}


@pytest.mark.filterwarnings("ignore:.*was trained")
def test_bots_play_it_in_the_arena(cli):
    options = ("random", "--task", "ranks", "--games", 40)
    of_another_task = DATA / "golden/ppo/weights.safetensors"
    cli("evaluate", of_another_task, *options).refused("trained on the task 'deal'")
    done = cli("evaluate", "champion", *options, "--records", "games")
    assert "40 deals of the rank game" in done.out
    for record in ce.read_records("games"):
        assert sum(event.kind == "play" for event in record.game.events) == 8


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"ranks": "5"}, "at least 2 ranks"),
        ({"ranks": "5 Z"}, "unknown card 'Z'"),
        ({"task": "pegging", "ranks": "5 K"}, "only for task='ranks'"),
        ({"rules": ce.Rules(3)}, "for 2 players"),
        ({"rules": ce.Rules(target=10)}, "no target under 61"),
        ({"scores": (0, 1)}, "no starting scores"),
        ({"starter": "5H"}, "no starter"),
        ({"ranks": "5 K", "hands": ["5C 5D 5H 5S", "KC KD KH AS"]}, "the deck has no AS"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(ce.CribbageError, match=words):
        ce.Game(**{"task": "ranks"} | arguments)


def test_a_refusal_names_no_suit():
    env = ce.env(task="ranks")
    env.reset(options={"dealer": 1, "hands": ["5H 5S 6D KS", "AC AD 5C KC"]})
    with pytest.raises(ce.IllegalMove, match=r"the mask allows only \[16, 17, 20, 48\]"):
        env.step(18)
