import random
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import cribbage_env as ce
import reference
from cribbage_agents import Bot
from cribbage_agents.neural.encodings.engineered import encode
from helpers import random_deal, random_rules
from redealing import redeal


def plain_greedy(view):
    def worth(move):
        if view.phase == "play":
            return reference.peg([*view.pile, *move], view.rules.ordered_runs), reference.rank(
                move[0]
            )
        kept = [card for card in view.hand if card not in move]
        starters = set(reference.DECK) - set(view.hand)
        return sum(reference.show(kept, card, False, view.rules.flushes) for card in starters)

    return max(view.legal, key=worth)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_greedy_does_what_the_docs_say(players):
    rng = random.Random(0)
    for seed in range(8):
        rules = random_rules(rng, players)
        game, bot = ce.Game(rules, seed, task="deal"), Bot("greedy", rules)
        while not game.over:
            move = bot.move(game)
            assert move == plain_greedy(game.view(game.turn))
            game.move(move)


def test_random_is_uniform_over_cards_and_discards():
    bot, hands = Bot("random"), ["5C 5D 5H KS", "AC 2C 3C 4C"]
    leads = Counter(
        bot.move(ce.Game(seed=s, task="pegging", dealer=1, hands=hands)) for s in range(800)
    )
    games = [ce.Game(seed=seed) for seed in range(800)]
    discards = Counter(game.legal_moves().index(bot.move(game)) for game in games)
    for counts, choices in ((leads, 4), (discards, 15)):
        assert len(counts) == choices
        assert stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_expert_minds_the_crib_and_the_reply():
    bot, thrown, led = Bot("expert"), Counter(), Counter()
    for seed in range(300):
        game = ce.Game(seed=seed)
        for role in ("pone", "dealer"):
            game.move(move := bot.move(game))
            thrown[role] += sum(card[0] == "5" for card in move)
        led[bot.move(game)[0][0]] += 1
    assert thrown["dealer"] > 4 * thrown["pone"]
    assert led["4"] > 4 * led["5"]


def what_the_seat_gets(env, bots):
    game = env.game
    features = encode(game._games, np.arange(1), int(game.phase == "play"), True)
    seen = [array.tolist() for array in (*env.last()[0].values(), *features)]
    return (
        game.view(game.turn),
        env.last()[4],
        seen,
        [(bot.move(game), bot.probabilities(game).tolist()) for bot in bots],
    )


@pytest.mark.filterwarnings("ignore:champion was trained under other rules")
@pytest.mark.parametrize("players", [2, 3, 4])
def test_redealing_hidden_cards_changes_nothing_that_a_seat_gets(players):
    rng, compared = random.Random(0), Counter()
    for _ in range(25):
        rules = random_rules(rng, players)
        bots = [Bot(name, rules) for name in ("random", "greedy", "expert", "champion")]
        env, twin = ce.env(rules=rules, task="deal"), ce.env(rules=rules, task="deal")
        cards, moves = random_deal(rng, rules), []
        board = {
            "scores": [
                rng.choice([0, rules.target - rng.randint(3, 20)]) for _ in range(rules.sides)
            ]
        }
        env.reset(0, cards | board)
        while not env.game.over:
            view = env.game.view(env.game.turn)
            other_cards, other_moves = redeal(rng, rules, cards, moves, view)
            twin.reset(0, other_cards | board)
            try:
                for move in other_moves:
                    twin.step(twin.action_of(move))
            except ce.IllegalMove:
                pass  # The new cards do not fit the gos that were said.
            else:
                if twin.game.view(view.seat).plays == view.plays:
                    assert what_the_seat_gets(twin, bots) == what_the_seat_gets(env, bots)
                    compared[view.phase, any(card == "go" for _, card in view.plays)] += 1
            moves.append(rng.choice(view.legal))
            env.step(env.action_of(moves[-1]))
    assert len(compared) == 3
    assert min(compared.values()) >= 5
