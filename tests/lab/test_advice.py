import contextlib
import random
from itertools import combinations

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
import reference
from cribbage_agents.engine.evaluator import Position
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.lab.parse_position import read_position
from cribbage_agents.search.ranges.determinization import resampled, weighted_worlds
from cribbage_agents.search.ranges.likelihood import EPSILON
from cribbage_env.game import game_from
from cribbage_env.notation import names
from helpers import DATA, random_deal, random_rules
from redealing import redeal
from reference import DECK

# The pone shows three cards, and says go on 22: its last is a ten or a face card.
MINE, THROWN, STARTER = ["AC", "2D", "3H", "4S"], ["QD", "QH"], "KS"
PLAYS = ["6C", "AC", "5D", "2D", "4C", "4S"]


def enumerated():
    """The weight of each last card and discard of the pone's, if it is `greedy` with slips."""
    shown, exact, greedy = PLAYS[::2], {}, ca.Bot("greedy")
    unseen = [card for card in DECK if card not in (*MINE, *THROWN, STARTER, *shown)]
    for last in (card for card in unseen if reference.total([*PLAYS, card]) > 31):
        keeps = {}
        for thrown in combinations([card for card in unseen if card != last], 2):
            game = ce.Game(dealer=1, hands=[[*shown, last, *thrown], MINE + THROWN])
            keeps[thrown] = (1 - EPSILON) * (greedy.move(game) == thrown) + EPSILON / 15
        game.discard(thrown)
        game.discard(THROWN)
        plays = 1
        for card in PLAYS:
            if game.turn == 0:
                agrees = greedy.move(game)[0][0] == card[0]
                plays *= (1 - EPSILON) * agrees + EPSILON / len(game.legal_moves())
            game.play(card)
        exact |= {(last, thrown): plays * keep for thrown, keep in keeps.items()}
    return exact


def by_rank(weighted):
    """The chances of the last card's rank, of the lower discard's and of the higher's."""
    chances = np.zeros((3, 13))
    for (last, thrown), weight in weighted:
        for place, card in enumerate((last, *thrown)):
            chances[place, reference.rank(card) - 1] += weight
    return chances / chances[0].sum()


@pytest.mark.slow
def test_hidden_cards_are_sampled_as_enumeration_has_them():
    exact = by_rank((enumeration := enumerated()).items())
    typed = read_position(MINE, [*PLAYS, "go"], True, STARTER, THROWN, None, ce.Rules())
    worlds, weights = weighted_worlds(typed, Baseline("greedy"), 150_000, 0)
    worlds, weights = resampled(worlds, weights, 30_000, 1)
    hidden = [(*names(g["hand"][0]), names(g["discards"][0])) for g in worlds]
    sampled = by_rank(zip(hidden, weights, strict=True))
    assert np.abs(sampled - exact).max() < 0.012
    assert np.abs(by_rank((cards, 1) for cards in enumeration) - exact).max() > 0.05
    advice = ca.advise(MINE, [*PLAYS, "go"], starter=STARTER, discards=THROWN, bot="greedy")
    assert list(advice.others[0].chances.values()) == pytest.approx(exact[0], abs=0.04)


def positions(players, count):
    """Games under random rules, some way into their first deal, and how they got there."""
    rng = random.Random(players)
    for _ in range(count):
        rules = random_rules(rng, players)
        cards = random_deal(rng, rules) | {"dealer": rng.randrange(players)}
        game, moves = ce.Game(rules, 0, **cards), []
        for _ in range(rng.randrange(5 * players - 1)):
            if not game.over:
                moves.append(rng.choice(game.legal_moves()))
                game.move(moves[-1])
        if not game.over:
            yield game, cards, moves, rng


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_world_looks_the_same_to_the_seat_and_none_depends_on_hidden_cards(players):
    compared = 0
    for game, cards, moves, rng in positions(players, 40):
        view = game.view(game.turn)
        worlds, weights = weighted_worlds(Position(game._games), Baseline("expert"), 20, 0)
        for i in range(len(worlds)):
            assert game_from(game.rules, worlds[i : i + 1], []).view(view.seat) == view
            g = worlds[i]
            held = [*g["hand"], g["played"], g["crib"], 1 << int(g["starter"])]
            assert len(names(np.bitwise_or.reduce(held))) == sum(len(names(c)) for c in held)
            assert sum(len(names(c)) for c in held) == (13, 17, 21)[players - 2]
        other_cards, other_moves = redeal(rng, game.rules, cards, moves, view)
        other = ce.Game(game.rules, 0, **other_cards | {"dealer": cards["dealer"]})
        with contextlib.suppress(ce.IllegalMove):  # The new cards may not fit the gos.
            for move in other_moves:
                other.move(move)
        if other.view(view.seat) == view:
            again = weighted_worlds(Position(other._games), Baseline("expert"), 20, 0)
            assert (again[0] == worlds).all()
            assert (again[1] == weights).all()
            compared += 1
    assert compared > 10


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (["5H 5H 6D 7S JD KC"], ["5H", "more than once"]),
        (["5H 6D 7S", "--plays", "2C 3D", "--starter", "7S"], ["7S", "more than once"]),
        (["5 5 5", "--plays", "5 5"], ["four cards of rank 5"]),
        (["2H 3D", "--plays", "KC QD JH 5S"], ["5S", "35"]),
        (["5H 6D 7S KC", "--plays", "KC", "--dealer"], ["KC", "the pone's turn"]),
        (["5H 6D 7S KC", "--plays", "2C 3D", "--pone"], ["2C", "not in its hand"]),
        (["5H 6D 7S", "--plays", "2C", "--pone"], ["after 2C", "dealer's turn"]),
        (["9H 8D", "--plays", "KC QD 5H go go 4S"], ["4S", "before a go"]),
        (["3H 9D 8D", "--plays", "KC QD 5H go go"], ["3H", "cannot say go"]),
        (["3H 9D 8D", "--plays", "KC 2D go"], ["after 2D", "nobody can say go"]),
        (["7H 9D 8D", "--plays", "KC QD 5H"], ["7H", "this is a go"]),
        (["5H 6D 7S KC", "--plays", "go"], ["start with a go"]),
        (["5H 6D", "--plays", "2C"], ["4 cards left"]),
        (["5H 6D 7S KC 2C"], ["not 5"]),
        (["5H 6D 7S KC 2C 3C", "--starter", "AH"], ["six cards"]),
        (["5H 6D 7S KC", "--scores", "121,0"], ["121"]),
        (["2 5 9", "--plays", "7 8 7", "--scores", "1,50"], ["has pegged 2", "cannot be on 1"]),
        (["5H 6D 7S KX"], ["KX"]),
    ],
)
def test_an_impossible_position_is_refused_by_name(cli, typed, words):
    cli("advise", *typed).refused(*words)


def test_a_go_may_be_written_for_the_point_as_well():
    said, unsaid = (
        ca.advise("8 9", "A K 2 Q 3 go 4" + end, samples=20, quick=True) for end in (" go", "")
    )
    assert said == unsaid
    assert (said.count, said.hand, said.plays[-2:]) == (0, ("8", "9"), ("go", "4"))


def test_a_discard_is_split_into_hand_crib_and_pegging(cli):
    hand = ["5H", "5C", "6D", "7S", "JD", "KC"]
    advice = cli("advise", *hand, "--pone", "--samples", 300, "--json").json
    assert len(advice["moves"]) == 15
    for move in advice["moves"]:
        kept = [card for card in hand if card not in move["cards"]]
        shows = [reference.show(kept, starter, False) for starter in DECK if starter not in hand]
        assert move["hand"] == pytest.approx(np.mean(shows))
        assert move["points"] == pytest.approx(move["hand"] + move["crib"] + move["pegging"])
        assert move["points_ci95"][0] < move["points"] < move["points_ci95"][1]
    assert advice["moves"][-1]["cards"] == ["5C", "5H"]
    assert advice["moves"][-1]["crib"] < -8
    assert "Conceded" in cli("advise", *hand, "--samples", 20).out


def throwing(advice, cards):
    (move,) = (move for move in advice.moves if move.cards == tuple(cards.split()))
    return move


def test_ranks_alone_make_no_flush_and_a_jack_gets_its_mean_nobs():
    advice = ca.advise("2 4 8 J K K", samples=20)
    starters = [card for card in DECK if card not in ("2C", "4D", "8H", "JS", "KC", "KD")]
    shows = [
        reference.show(["2a", "4b", "8c", f"J{suit}"], starter, False)
        for starter in starters
        for suit in "CDHS"
        if starter[0] != "J"
    ]
    shows += 4 * [reference.show(["2a", "4b", "8c", "Je"], f"J{s}", False) for s in "CDH"]
    assert throwing(advice, "K K").hand == pytest.approx(np.mean(shows))
    assert "no flush, and a jack gets its mean nobs" in advice.note
    published = throwing(ca.advise("A 2 7 9 J Q", dealer=True, samples=20), "7 9").hand
    assert published == pytest.approx(2.85, abs=0.01)


def test_a_jack_without_a_suit_scores_nobs_in_the_crib_and_on_the_board():
    given = {"bot": "greedy", "samples": 1500}
    bare, suited = (
        throwing(ca.advise(hand, dealer=True, **given), thrown)
        for hand, thrown in (("2 3 6 8 T J", "T J"), ("2C 3D 6H 8S TC JD", "TC JD"))
    )
    assert bare.crib == pytest.approx(suited.crib, abs=0.06)
    assert bare.win_chance == pytest.approx(suited.win_chance, abs=0.002)


def test_the_mean_nobs_changes_a_published_throw():
    advice = ca.advise("2 3 6 8 10 J", dealer=False, scores=(45, 30), samples=500)
    assert advice.moves[0].cards == ("6", "8")
    assert advice.moves[0].hand == pytest.approx(7.2, abs=0.4)


def test_a_pair_without_suits_gives_each_throw_once():
    throws = [move.cards for move in ca.advise("2 4 8 J K K", samples=20).moves]
    assert len(throws) == len(set(throws)) == 11
    assert len(ca.advise("2 4 8 J KH KC", samples=20).moves) == 15


def test_a_discard_gives_the_spread_of_its_hand_and_its_crib(cli):
    hand = ["5H", "5C", "6D", "7S", "JD", "KC"]
    move = throwing(ca.advise(hand, dealer=True, samples=400, bot="greedy"), "6D 7S")
    kept = ["5H", "5C", "JD", "KC"]
    shows = [reference.show(kept, starter, False) for starter in DECK if starter not in hand]
    assert move.hand_spread == pytest.approx(np.bincount(shows) / len(shows))
    assert sum(move.crib_spread) == pytest.approx(1)
    assert np.arange(len(move.crib_spread)) @ move.crib_spread == pytest.approx(move.crib, abs=0.5)
    assert "90th percentile" in cli("advise", *hand, "--samples", 20).out


@pytest.mark.parametrize("quick", [False, True])
def test_the_replies_to_a_play_add_up_to_its_value(quick):
    advice = ca.advise("4H 6D JD", "3S 8C KD", dealer=True, starter="2C", samples=200, quick=quick)
    for move in advice.moves:
        assert sum(reply.chance for reply in move.replies) == pytest.approx(1)
        for measure in ("win_chance", "points"):
            mean = sum(reply.chance * getattr(reply, measure) for reply in move.replies)
            assert mean == pytest.approx(getattr(move, measure), abs=1e-6)
    replies = {reply.card: reply for reply in throwing(advice, "4H").replies}
    assert set(replies) <= {*"A23456", "none"}
    assert replies["6"].points < 0 < replies["none"].points  # 31 for them, or the go for us.


def test_the_winning_card_is_certain(cli):
    advice = ca.advise("2 5 9 K", "Q", scores=(119, 120), samples=100, quick=True)
    assert (advice.moves[0].cards, advice.moves[0].win_chance) == (("5",), pytest.approx(1))
    assert advice.moves[1].win_chance < 0.9
    assert "Likeliest" in cli("advise", "2 5 9 K", "--plays", "Q", "--samples", 20, "--quick").out


def test_search_improves_on_a_weak_bot_and_repeats_itself(cli):
    def match(threads):
        given = {"games": 60, "task": "pegging", "threads": threads}
        return ca.evaluate("search:random", "random", **given)["bots"][0]

    assert match(1)["points_spread"] == match(2)["points_spread"]
    assert match(1)["points_spread_ci95"][0] > 0
    cli("evaluate", "search:search:greedy", "greedy").refused("inside a search")
    cli("evaluate", "search:", "greedy").refused("needs a bot")


@pytest.mark.slow
def test_review_finds_the_weaker_player_and_its_blunders(cli):
    cli("evaluate", "expert", "random", "--games", 2, "--records", "games.jsonl")
    found = cli("review", "games.jsonl", "--bot", "expert", "--samples", 60, "--json").json
    players = {player["name"]: player for player in found["players"]}
    assert (
        players["random"]["discard_points_cost"]
        > 2
        > 0.3
        > players["expert"]["discard_points_cost"]
    )
    assert players["random"]["play_points_cost"] > players["expert"]["play_points_cost"]
    assert len(players["random"]["worst"]) == 5
    assert len(found["decisions"]) == sum(p["discards"] + p["plays"] for p in players.values())


@pytest.mark.parametrize("sample", ["games-1.jsonl", "unfinished-1.jsonl"])
def test_review_reads_the_stored_records(cli, sample):
    done = cli("review", DATA / sample, "--bot", "expert", "--samples", 20, "--all", "--games", 1)
    assert (done.status, "every decision" in done.out) == (0, True)


def test_score_counts_a_hand_and_a_play(cli):
    assert cli("score", "5H 5C 5S JD", "--starter", "5D", "--json").json["total"] == 29
    assert cli("score", "2H", "4H", "6H", "8H", "KS", "--crib", "--json").json["total"] == 0
    assert "no flush and no nobs" in cli("score", "5", "5", "5", "J", "5").out
    plays = cli("score", "--play", "4H 6C 5D 5S", "--json").json["plays"]
    assert [(play["count"], play["total"]) for play in plays] == [(4, 0), (10, 0), (15, 5), (20, 2)]
    cli("score", "--play", "K Q J 2H").refused("2H", "32")
    cli("score", "5H 5C 5S").refused("not 3")
