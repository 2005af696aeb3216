import dataclasses
import itertools
import random
import runpy
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import cribbage_env as ce
import reference
from helpers import ROOT, play_out, random_rules


def moments(game, rng):
    while not game.over:
        yield game
        game.move(rng.choice(game.legal_moves()[:15]))
    yield game


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_view_comes_back_and_the_game_goes_on(players):
    rng, phases = random.Random(players), Counter()
    for seed in range(18):
        rules = random_rules(rng, players, muggins=seed % 2 == 0)
        scores = [rng.choice([0, rules.target - rng.randint(1, 8)]) for _ in range(rules.sides)]
        task = rng.choice(["deal", "deal", "pegging"])
        for game in moments(ce.Game(rules, seed, task=task, scores=scores), rng):
            view = game.view(rng.randrange(players))
            world = ce.resample(view, seed=seed)
            assert world.view(view.seat) == view
            assert world.events[-1].scores == view.scores
            assert world.turn == game.turn or (view.phase == "discard" and not view.legal)
            phases[view.phase] += 1
    assert set(phases) == {"discard", "play", "claim", "over"}
    assert play_out(ce.resample(ce.Game(rules).view(0)), rng).winner is not None


@pytest.mark.parametrize("ranks", ["5 K", "A 5 6 K", None])
def test_the_rank_game_is_dealt_again_from_its_own_deck(ranks):
    rng, hidden = random.Random(0), set()
    for seed in range(12):
        for game in moments(ce.Game(seed=seed, task="ranks", ranks=ranks), rng):
            view = game.view(rng.randrange(2))
            world = ce.resample(view, seed=seed)
            again = world.view(view.seat)
            assert (again, again.task, again.ranks) == (view, "ranks", view.ranks)
            deal = ce.resample(view, seed=seed, task="deal")
            hidden |= {card[0] for one in (world, deal) for card in one.view(1 - view.seat).hand}
    assert hidden == set(ranks.split() if ranks else "A23456789TJQK")
    view = ce.Game(seed=0, task="ranks", ranks=ranks).view(0)
    batch = ce.BatchEnv(1, task="ranks", ranks=ranks)
    batch.reset(options={"games": [ce.resample(view, task="ranks")]})


def test_a_game_keeps_the_views_task_unless_another_is_named():
    view = ce.Game(seed=0, task="pegging").view(0)
    for task, shows in ((None, 0), ("deal", 2)):
        game = play_out(ce.resample(view, seed=0, task=task), random.Random(0))
        assert [event.kind for event in game.events].count("hand") == shows
    with pytest.raises(ce.CribbageError, match="needs a view of the rank game, not of 'pegging'"):
        ce.resample(view, task="ranks")


def after(moves, rules=None, **cards):
    game = ce.Game(rules, dealer=len(cards["hands"]) - 1, **cards)
    for move in moves.split(","):
        game.move(move)
    return game


def unseen(view):
    seen = {*view.hand, *view.discards, view.starter, *(card for _, card in view.plays)}
    return [card for card in reference.DECK if card not in seen]


class Stop(Exception):
    pass


def fits(view, turn, held):
    """Whether the reference, with these cards still held, plays and says go as the view has it."""
    laid = [(seat, card) for seat, card in view.plays if card != "go"]
    hands = [[c for s, c in laid if s == seat] + list(held[seat]) for seat in range(len(held))]

    def choose(seat, legal, scores):
        if not laid or laid[0][0] != seat:
            raise Stop(seat)
        return (laid.pop(0)[1],)

    deal = reference.Deal(view.rules, view.dealer, view.scores, choose)
    with pytest.raises(Stop) as stop:
        deal.the_play(hands)
    gos = [seat for seat, card in view.plays if card == "go"]
    return not laid and deal.gos == gos and stop.value.args == (turn,)


POSITIONS = {
    # Seats 1 and 2 said go at 24 and at 29, so their last cards come from different pools.
    "two gos": (
        "KS,KH,KD,TC,9D,AH,4C,2H,3C,2C,TD,3H,JD",
        ["2C 3C 4C TC KS", "9D TD JD QD KH", "AH 2H 3H 7H KD"],
    ),
    # Seat 1 is in turn at 26 and has not said go, so its last card is low.
    "no go": ("KS KH,QS QH,AC,AD,2C,2D,TC,3D,7C", ["AC 2C 7C TC KS KH", "AD 2D 3D 4D QS QH"]),
}


@pytest.mark.parametrize("name", POSITIONS)
def test_it_is_uniform_over_an_exact_enumeration(name):
    moves, hands = POSITIONS[name]
    game = after(moves, ce.Rules(len(hands)), hands=hands, starter="6S")
    view, others = game.view(0), range(1, len(hands))
    every = list(itertools.permutations(unseen(view), len(others)))
    fitting = [cards for cards in every if fits(view, game.turn, [view.hand, *zip(cards)])]
    assert 0 < len(fitting) < len(every)
    worlds = [ce.resample(view, seed=seed) for seed in range(2000)]
    drawn = Counter(tuple(world.view(seat).hand[0] for seat in others) for world in worlds)
    assert set(drawn) <= set(fitting)
    assert stats.chisquare([drawn[cards] for cards in fitting]).pvalue > 1e-3
    # A card is as likely to be thrown as it is to be left over by the hands.
    thrown = Counter(card for world in worlds for card in world.view(1).discards)
    left = np.array([sum(card not in cards for cards in fitting) for card in unseen(view)])
    found = [thrown[card] for card in unseen(view)]
    assert stats.chisquare(found, thrown.total() * left / left.sum()).pvalue > 1e-3


def test_the_seed_decides_the_cards_and_the_deals_to_come():
    view = ce.Game(seed=0).view(0)
    games = [play_out(ce.resample(view, seed=s), random.Random(0)) for s in (1, 1, 2)]
    assert games[0].events == games[1].events != games[2].events
    assert len({ce.resample(view).view(1).hand for _ in range(3)}) == 3


@pytest.mark.parametrize(
    "damage",
    [
        {"count": 3},
        {"hand": ("AC", "AC")},
        {"hand": ("ZZ",)},
        {"hand": ("9H",)},
        {"scores": (0, 0, 0)},
        {"seat": 5},
        {"plays": ((1, "go"),)},
        {"plays": ((1, "go"),) * 70},
    ],
)
def test_a_view_that_no_deal_fits_is_refused(damage):
    moves, hands = POSITIONS["no go"]
    view = dataclasses.replace(after(moves, hands=hands, starter="6S").view(0), **damage)
    with pytest.raises(ce.CribbageError, match="no deal fits"):
        ce.resample(view)


def test_the_example_search_beats_random_play():
    search, leads = runpy.run_path(ROOT / "examples/search_bot.py")["Search"](), []
    random.seed(0)
    for seed in range(8):
        for seat in (0, 1):
            game = ce.Game(seed=seed, task="deal")
            while not game.over:
                view = game.view(game.turn)
                game.move(search.play(view) if view.seat == seat else random.choice(view.legal))
            leads.append(game.scores[seat] - game.scores[1 - seat])
    assert np.mean(leads) > 2
