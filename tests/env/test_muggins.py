"""Muggins from outside the kernel. test_game.py holds its rules against the reference."""

import json
import pickle
import random
import shlex
import sys
import warnings

import numpy as np
import pytest
from pettingzoo.test import api_test

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_env import records
from helpers import DATA, figures, play_out
from reference import DECK

MUGGINS = ce.Rules(muggins=True)
# Both hands are worth 8, and the crib 2.
DEAL = {"dealer": 1, "hands": ["AS 2S QC 5C KD KH", "7C 9C 5D 8D 3D JH"], "starter": "4H"}
MOVES = ["AS 2S", "7C 9C", *"Q5583KJK"]


def at_the_show(**options):
    game = ce.Game(MUGGINS, 0, **DEAL, **options)
    for move in MOVES:
        game.move(move)
    return game


def test_a_low_claim_feeds_the_other_side_and_a_high_one_is_corrected():
    game = at_the_show()
    pone, dealer = game.scores
    assert (game.phase, game.turn, game.view(1).legal) == ("claim", 0, ())
    assert game.view(1).showing == ("5C", "QC", "KD", "KH")
    game.claim(5)
    assert game.scores == (pone + 5, dealer + 3)
    hand, muggins = game.events[-2:]
    assert (str(hand), str(hand.items[-1])) == (
        "seat 0 shows 5C QC KD KH for 5",
        "unclaimed for -3",
    )
    assert str(muggins) == "seat 1 calls muggins for 3"
    assert not game.view(0).showing_crib
    game.claim(29)
    assert (game.events[-1].claimed, game.events[-1].points) == (29, 8)
    view = game.view(0)
    assert (game.turn, view.showing, view.showing_crib) == (1, ("AS", "2S", "7C", "9C"), True)
    game.claim(2)
    assert (game.phase, game.scores) == ("discard", (pone + 5, dealer + 3 + 8 + 2))


@pytest.mark.parametrize("claim", [-1, 30, 2**70, 8.0, True, None, "eight", "5H", ["1", "2"], "²"])
def test_a_bad_claim_says_why_and_changes_nothing(claim):
    before = pickle.dumps(game := at_the_show())
    with pytest.raises(ce.IllegalMove, match="a claim must be"):
        game.claim(claim)
    assert pickle.dumps(game) == before


def test_claims_and_cards_each_have_their_time():
    for move, message in [
        (lambda: at_the_show().play("5"), "must claim"),
        (lambda: at_the_show().discard("5"), "must claim"),
        (lambda: ce.Game(MUGGINS).claim(5), "must discard"),
        (lambda: ce.Game().claim(5), "without muggins"),
    ]:
        with pytest.raises(ce.IllegalMove, match=message):
            move()


def test_the_environment_adds_claims_after_what_it_always_has():
    plain, env, layout = ce.env(), ce.env(rules=MUGGINS), ce.observation_layout(MUGGINS)
    for each in (plain, env):
        each.reset(0, DEAL)
    for move in MOVES:
        seen, usual = env.last()[0], plain.last()[0]
        for key, more in (("observation", 54), ("action_mask", 30)):
            assert seen[key].tolist() == usual[key].tolist() + [0] * more
        assert np.array_equal(env.state()[582:], plain.state()[528:])
        for each in (plain, env):
            each.step(each.action_of(move))
    with pytest.raises(ce.IllegalMove, match="from 67 to 96"):
        env.step(52)
    for seat, kind in ((0, [1, 0]), (1, [1, 0]), (1, [0, 1])):
        seen = env.observe("player_0")
        part = {name: seen["observation"][where] for name, where in layout.items()}
        assert tuple(DECK[i] for i in np.flatnonzero(part["showing"])) == env.game.view(0).showing
        assert (part["claim"].tolist(), part["turn"].tolist()) == (kind, [1 - seat, seat])
        assert np.flatnonzero(env.last()[0]["action_mask"]).tolist() == list(range(67, 97))
        env.step(env.action_of(29))
    assert env.game.scores == plain.game.scores


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_conformance():
    api_test(ce.env(3, rules=MUGGINS, reward="points"), num_cycles=100)


@pytest.mark.parametrize(
    ("players", "bots"),
    [(2, ("champion", "random")), (3, ("expert", "greedy", "random")), (4, ("greedy", "expert"))],
)
def test_built_in_bots_claim_correctly_so_their_results_stand(players, bots):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # The champion has nothing new to learn.
        off, on = (
            ca.evaluate(*bots, games=120, luck=players == 2, rules=ce.Rules(players, muggins=each))
            for each in (False, True)
        )
    assert figures(on) == figures(off)


def test_a_bot_is_asked_for_one_claim():
    with ca.Bot("random", MUGGINS) as bot:
        assert bot.move(at_the_show()) == ("8",)


def program(tmp_path, claim):
    (tmp_path / "bot.py").write_text(
        "import json, sys\nfor line in sys.stdin:\n    asked = json.loads(line)\n"
        f"    claim, cards = {claim}, {{'cards': asked['legal'][0]}}\n"
        "    print(json.dumps(claim if asked['type'] == 'claim' else cards), flush=True)\n"
    )
    return f"cmd:{shlex.quote(sys.executable)} bot.py"


def test_a_program_that_claims_nothing_loses_its_shows(cli, tmp_path):
    bot = program(tmp_path, "{'points': asked['legal'][0]}")
    args = ("--rule", "muggins=true", "--games", 6, "--records", "g", "--json")
    modest = cli("evaluate", bot, "greedy", *args).json["bots"][0]
    assert modest["dealer_hand"] == modest["dealer_crib"] == 0 < modest["dealer_pegging"]
    for record in ce.read_records("g"):
        callers = {record.bots[e.seat] for e in record.game.events if e.kind == "muggins"}
        assert callers == {"greedy"}


@pytest.mark.parametrize(
    ("claim", "words"), [("{'cards': [0]}", '{"points": 8}'), ("{'points': 30}", "0 to 29")]
)
def test_a_bad_claim_is_a_fault(cli, tmp_path, claim, words):
    args = ("evaluate", program(tmp_path, claim), "greedy", "--rule", "muggins=true", "--games", 2)
    cli(*args).refused(words, "to claim", "starter")
    assert cli(*args, "--forfeit", "--records", "g", "--json").json["bots"][0]["forfeits"] == 2
    assert [record.bots[record.game.winner] for record in ce.read_records("g")] == ["greedy"] * 2


def test_a_python_bot_with_no_claim_method_is_counted_for(tmp_path):
    (tmp_path / "mine.py").write_text("class Bot:\n    play = lambda _, view: view.legal[0]\n")
    with ca.Bot(f"pegging={tmp_path / 'mine.py'}:Bot", MUGGINS) as bot:
        assert bot.move(at_the_show()) == ("8",)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_game_can_be_recorded_at_any_moment(tmp_path, players):
    rng, games = random.Random(0), [ce.Game(ce.Rules(players, target=31, muggins=True), 0)]
    while not games[-1].over:
        games.append(games[-1].copy())
        games[-1].move(rng.choice(games[-1].legal_moves()[:8]))
    (tmp_path / "g").write_text("".join(records.game_line(g, ["a"] * players) for g in games))
    for game, record in zip(games, ce.read_records(tmp_path / "g"), strict=True):
        assert (record.game.events, record.game.view(0)) == (game.events, game.view(0))
    assert {game.phase for game in games} == {"discard", "play", "claim", "over"}


def test_records_without_muggins_are_written_as_ever():
    first = (DATA / "games-1.jsonl").read_text().splitlines(keepends=True)[0]
    record = next(ce.read_records(DATA / "games-1.jsonl"))
    assert records.game_line(record.game, record.bots) == first


def test_the_sample_of_an_unfinished_game_with_claims_still_replays():
    (record,) = ce.read_records(DATA / "unfinished-1.jsonl")
    assert (record.game.phase, record.game.turn, record.game.scores) == ("claim", 1, (8, 7))
    assert {row["won"] for row in ca.decision_rows(DATA / "unfinished-1.jsonl")} == {None}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda r: r["deals"][0].pop("claims"), "'claims' is missing"),
        (lambda r: r["deals"][0].update(claims=[29] * 4), "no claim is due"),
        (lambda r: r["deals"][0].update(claims=[None]), "a claim must be"),
        (lambda r: r["deals"][0].update(claims=[0, 0, 0]), "the record has scores"),
        (lambda r: r.update(unfinished=True), "says that it is unfinished"),
        (lambda r: r.update(unfinished="yes"), "true or false"),
    ],
)
def test_damaged_claims_and_endings_are_named(tmp_path, damage, message):
    game = play_out(ce.Game(ce.Rules(target=61, muggins=True), 0), random.Random(0))
    damage(record := json.loads(records.game_line(game, ["a", "b"])))
    (tmp_path / "g").write_text(json.dumps(record))
    with pytest.raises(ce.CribbageError, match=message):
        list(ce.read_records(tmp_path / "g"))
