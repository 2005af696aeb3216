import copy
import pickle
import random
from collections import Counter

import pytest

import cribbage_env as ce
import reference
from helpers import cases, play_out, random_deal, random_rules

HANDS = ["AS 2S QC 5C KD KH", "7C 9C 5D 8D 3D JH"]


def set_game(rules="standard", **options):
    return ce.Game(rules, 0, dealer=1, hands=HANDS, starter="4H", **options)


def after_discards(rules="standard", **options):
    game = set_game(rules, **options)
    game.discard("AS 2S")
    game.discard("7C 9C")
    return game


@pytest.mark.parametrize("name", cases("deal"))
def test_deal_case(name):
    case = cases("deal")[name]
    setup = {key: case.get(key) for key in ("dealer", "scores", "hands", "crib_card", "starter")}
    game = ce.Game(ce.Rules(case["players"]), 0, **setup)
    for _ in case["discards"]:
        game.discard(case["discards"][game.turn])
    for card in case["plays"].split():
        game.play(card)
    assert list(game.scores) == case["final_scores"]
    assert (game.winner, game.skunk) == (case["winner"], case["skunk"])


@pytest.mark.parametrize(("rules", "go_and_31"), [("standard", 2), ("kitty", 3)])
def test_worked_example_of_a_go_then_31(rules, go_and_31):
    game = after_discards(rules)
    for card in "Q558":
        game.play(card)
    assert game.turn == 1
    game.play("3")
    assert game.scores == (2, 2 + go_and_31)
    assert (game.turn, game.view(0).count, game.view(0).pile) == (0, 0, ())


@pytest.mark.parametrize("players", [2, 3, 4])
def test_random_games_match_the_reference(players):
    rng, endings = random.Random(players), Counter()
    for number in range(600):
        rules = random_rules(rng, players, muggins=number % 3 == 0)
        near = [0, rng.randrange(rules.target), rules.target - rng.randint(1, 12), rules.target - 1]
        scores = [rng.choice(near) for _ in range(rules.sides)]
        # Low cards make long counts, and high ones many gos.
        deck = rng.choice([reference.DECK, reference.DECK[:24], reference.DECK[-24:]])
        cards, dealer = random_deal(rng, rules, deck), rng.randrange(players)
        game = ce.Game(rules, number, dealer=dealer, scores=scores, **cards)

        def choose(seat, legal, scores, game=game):
            assert (game.turn, game.legal_moves(), list(game.scores)) == (seat, legal, scores)
            game.move(move := rng.choice(legal[:15]))  # So that claims are often too low.
            return move

        deal = reference.Deal(rules, dealer, scores, choose)
        deal.run(**cards)
        assert (list(game.scores), game.winner, game.skunk) == (
            deal.scores,
            deal.winner,
            deal.skunk(),
        )
        assert [event.seat for event in game.events if event.kind == "go"] == deal.gos
        assert game.over or game.dealer == (dealer + 1) % players
        endings[game.events[-1].kind] += 1
    assert set(endings) >= {"deal", "heels", "play", "go_point", "hand", "crib", "muggins"}
    assert endings["penalty"]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_events_add_up_over_whole_games(players):
    rng = random.Random(0)
    for seed in range(4):
        game = play_out(ce.Game(random_rules(rng, players, muggins=seed % 2 == 1), seed), rng)
        totals = [0] * game.rules.sides
        for event in game.events:
            totals[event.seat % len(totals)] += event.points
            assert sum(item.points for item in event.items) == event.points
        assert tuple(min(total, game.rules.target) for total in totals) == game.scores
        assert game.events[-1].scores == game.scores
        assert game.turn is None
        assert game.legal_moves() == []


@pytest.mark.parametrize(("loser", "points"), [(91, 2), (90, 3), (61, 3), (60, 4)])
def test_match_points(loser, points):
    game = after_discards(ce.Rules(match_points=(2, 3, 4)), scores=(loser, 120))
    assert game.match_points == (0, 0)
    game.play("Q")
    game.play("5")
    assert game.match_points == (0, points)


@pytest.mark.parametrize(
    ("plays", "move", "cards", "message"),
    [
        (None, "play", "QC", "must discard"),
        (None, "discard", "AS", "2 cards, not 1"),
        (None, "discard", "AS AS", "AS appears more than once"),
        (None, "discard", "AS 7C", "does not hold 7C"),
        (None, "discard", "A 2", "needs its suit"),
        ("", "discard", "QC 5C", "must play"),
        ("", "play", "AS", "does not hold AS"),
        ("", "play", "9", "holds no 9"),
        ("", "play", "QX", "unknown card 'QX'"),
        ("QJ", "play", "5C KD", "1 card, not 2"),
        ("Q85", "play", "JH", "from 23 to 33"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(plays, move, cards, message):
    game = set_game() if plays is None else after_discards()
    for card in plays or "":
        game.play(card)
    before = pickle.dumps(game)
    with pytest.raises(ce.IllegalMove, match=message):
        getattr(game, move)(cards)
    assert pickle.dumps(game) == before


def test_no_move_after_the_end():
    with pytest.raises(ValueError, match="over"):
        play_out(ce.Game("short", 0), random.Random(0)).play("5H")


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ce.Rules(5), "players must be from 2 to 4"),
        (lambda: ce.Rules(target=1.5), "whole number"),
        (lambda: ce.Rules(flushes="no"), "true or false"),
        (lambda: ce.Rules(heels="blak"), "did you mean 'black'"),
        (lambda: ce.Rules(match_points=(1, 2)), "three numbers"),
        (lambda: ce.Rules.preset("kity"), "did you mean 'kitty'"),
        (lambda: ce.Rules.preset("kitty", flush=True), "did you mean 'flushes'"),
        (lambda: ce.Game(seed=-1), "seed"),
        (lambda: ce.Game(dealer=2), "dealer"),
        (lambda: ce.Game(scores=(0, 121)), "from 0 to 120"),
        (lambda: ce.Game(ce.Rules(4), scores=(0, 0, 0, 0)), "one for each side"),
        (lambda: ce.Game(hands=HANDS[:1]), "one for each seat"),
        (lambda: ce.Game(hands=["AS", HANDS[1]]), "6 cards, not 1"),
        (lambda: ce.Game(hands=HANDS, starter="QC"), "QC appears more than once"),
        (lambda: ce.Game(crib_card="QC"), "3 players"),
        (lambda: ce.Game(task="peging"), "did you mean 'pegging'"),
        (lambda: ce.Game().view(2), "seat"),
    ],
)
def test_bad_setups(build, message):
    with pytest.raises(ce.CribbageError, match=message):
        build()


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_plays_on_alike_and_apart(clone):
    game = ce.Game("short")
    for _ in range(13):
        game.move(game.legal_moves()[0])
    twin, before = clone(game), game.events
    play_out(twin, random.Random(1))
    assert game.events == before
    assert play_out(game, random.Random(1)).events == twin.events


def test_cards_depend_on_the_seed_and_not_on_the_moves():
    def starters(seed, moves):
        game = play_out(ce.Game(seed=seed), random.Random(moves))
        return [event.cards for event in game.events if event.kind == "starter"][:6]

    assert starters(2**64 - 1, 0) == starters(2**64 - 1, 1) != starters(3, 0)


def test_a_seed_keeps_its_cards():
    game = ce.Game(seed=0)
    assert (game.dealer, game.view(0).hand) == (1, ("2S", "5D", "9S", "JC", "QD", "QH"))


def test_a_view_hides_the_starter_until_the_discards_are_in():
    game = set_game()
    game.discard("AS 2S")
    assert (game.view(0).starter, game.view(0).legal, game.view(1).discards) == (None, (), ())
    game.discard("7C 9C")
    for card in "Q558":
        game.play(card)
    view = game.view(1)
    assert (view.starter, view.count, view.legal) == ("4H", 28, (("3D",),))
    assert view.plays == ((0, "QC"), (1, "5D"), (0, "5C"), (1, "8D"), (0, "go"))


def test_pegging_alone_counts_no_heels_and_no_show():
    game = ce.Game(task="pegging", dealer=1, hands=["KC KD KH KS", "QC QD QH QS"], starter="JC")
    for card in "KQKQKQKQ":
        game.play(card)
    assert (game.over, game.scores) == (True, (1, 2))
    assert not {"heels", "hand", "crib"} & {event.kind for event in game.events}


def test_one_deal_goes_to_the_side_that_scores_most_in_it():
    for seed in range(30):
        game = play_out(ce.Game(seed=seed, task="deal", scores=(50, 0)), random.Random(0))
        lead = game.scores[0] - 50 - game.scores[1]
        assert (game.winner, game.skunk) == (None if lead == 0 else int(lead < 0), 0)
