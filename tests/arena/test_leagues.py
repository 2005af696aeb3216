import json
import shutil
from pathlib import Path

import pytest

import cribbage_env as ce
from cribbage_agents import evaluate
from cribbage_agents.arena.plan import Plan
from helpers import DATA, figures

SHORT = ("--rule", "target=31", "--no-luck", "--json")
RESUME = ("evaluate", "--resume", "--out", "league", "--json")
ADD = (*RESUME, "--add")
MIXED = "discard=expert,pegging=greedy"


@pytest.fixture(autouse=True)
def _no_reports(monkeypatch):
    monkeypatch.setattr("cribbage_agents.cli.match.write_reports", lambda *_: None)


def by_pairing(results):
    return {tuple(match["seated"]): figures(match) for match in results["matches"]}


@pytest.mark.parametrize("players", [2, 3])
def test_a_league_grown_one_bot_at_a_time_keeps_its_old_matches(cli, players):
    founders = ["expert", "greedy", "random", MIXED][: players + 1]
    kept = ("--games", 12, "--players", players, "--out", "league", "--records", "g")
    before = cli("evaluate", *founders, *SHORT, *kept).json
    for bot in ("discard=random", "pegging=random"):
        games = Path("g").read_bytes()
        grown = cli(*ADD, bot).json
        old, new = (
            grown["matches"][: len(before["matches"])],
            grown["matches"][len(before["matches"]) :],
        )
        assert old == before["matches"]  # Even their timings, so they were not played again.
        assert all(match["seated"][-1] == len(before["bots"]) for match in new)
        assert Path("g").read_bytes().startswith(games)
        assert cli(*ADD, bot).json == grown
        before = grown
    assert len(grown["matches"]) == {2: 10, 3: 20}[players]
    starts = {
        str(json.loads(line)["deals"][0]["hands"]) for line in Path("g").read_text().splitlines()
    }
    assert len(starts) == grown["games"] // {2: 2, 3: 6}[players]
    assert cli("evaluate", *founders, "--resume", "--out", "league", "--json").json == grown


def test_an_old_match_that_is_played_on_keeps_its_deals(cli):
    bots = ("expert", "greedy", "random", MIXED)
    cli("evaluate", *bots, *SHORT, "--games", 4, "--out", "league")
    grown = by_pairing(cli(*ADD, "pegging=random", "--games", 20).json)
    assert grown.items() > by_pairing(cli("evaluate", *bots, *SHORT, "--games", 20).json).items()


def test_a_league_of_the_first_release_can_grow(cli):
    shutil.copytree(DATA / "golden/league", "league")
    grown = cli(*ADD, MIXED, "--names", "mixed").json
    unbroken = json.loads((DATA / "golden/league-unbroken.json").read_text())
    assert [bot["name"] for bot in grown["bots"]] == ["expert", "greedy", "random", "mixed"]
    assert (len(grown["matches"]), grown["complete"]) == (6, True)
    for found, expected in zip(grown["matches"], unbroken["matches"], strict=False):
        for key in ("name", "win_rate", "points_spread"):
            assert [bot[key] for bot in found["bots"]] == [bot[key] for bot in expected["bots"]]


def test_progress_of_format_2_resumes(cli):
    Path("league").mkdir()
    shutil.copy(DATA / "progress-2.json", "league/progress.json")
    resumed = cli("evaluate", "--resume", "--out", "league", "--games", 20, "--json").json
    whole = evaluate(
        "expert", "greedy", "random", games=20, seed=0, task="deal", gauntlet=True, same_deals=True
    )
    assert figures(resumed) == figures(whole)
    assert [bot["name"] for bot in resumed["bots"]] == ["new", "old", "base"]


def test_a_broken_newcomer_can_be_mended(cli):
    before = cli("evaluate", "expert", "greedy", *SHORT, "--games", 4, "--out", "league").json
    cli(*ADD, "gredy").refused("did you mean")
    cli(*ADD, "greedy").refused("in the league already", "--names")
    assert cli("evaluate", "--resume", "--out", "league", "--json").json == before
    for answer, status in (("None", 1), ("view.legal[0]", 0)):
        Path("new.py").write_text(f"class New:\n    discard = play = lambda _, view: {answer}\n")
        assert cli(*ADD, "new.py:New", "--threads", 1).status == status


def test_a_failed_add_leaves_the_league_as_it_was(cli):
    kept = ("--games", 40, "--out", "league", "--records", "league/g")
    before = cli("evaluate", "expert", "greedy", *SHORT, *kept).json
    stored = {path: path.read_bytes() for path in Path("league").iterdir()}
    Path("new.py").write_text(
        "moves = iter(range(100))\n"
        "class New:\n    discard = play = lambda _, view: view.legal[next(moves) * 0]\n"
    )
    done = cli(*ADD, "new.py:New", "--threads", 1)
    assert (done.status, done.json["bots"]) == (1, before["bots"])
    assert "as it was" in done.err
    assert {path: path.read_bytes() for path in Path("league").iterdir()} == stored
    assert cli(*RESUME).json == before


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_bot_can_be_removed_and_the_other_matches_keep_their_deals(cli, players):
    bots = ("expert", "random", "greedy", MIXED)
    partners = [word for bot in bots for word in ("--partner", bot)] if players == 4 else []
    league = ("evaluate", *bots, *partners, "--names", "a,b,c,d", "--players", players, *SHORT)
    cli(*league, "--games", 6, "--out", "league", "--records", "g")
    smaller = cli(*RESUME, "--remove", "b").json
    assert [bot["name"] for bot in smaller["bots"]] == ["a", "c", "d"]
    assert all(bot["rating"] is not None for bot in smaller["bots"])
    whole = cli(*league, "--games", 12).json["matches"]
    longer = cli(*RESUME, "--games", 12).json["matches"]
    assert list(map(figures, longer)) == [figures(m) for m in whole if 1 not in m["seated"]]
    grown = cli(*ADD, "random", *partners[:2]).json
    assert grown["matches"][: len(longer)] == longer
    plan = Plan.from_json(grown["plan"])
    assert len({plan.game_number(m, 0) for m in range(len(plan.matches))}) == len(plan.matches)


def test_removing_a_broken_bot_mends_a_league(cli):
    league = ("evaluate", "expert", "greedy", "cmd:false", *SHORT, "--games", 4, "--out", "league")
    assert cli(*league).status == 1
    Path("league/signatures.json").unlink()  # What is removed is not run, so needs no trust.
    cli(*RESUME, "--remove", "gredy").refused("did you mean 'greedy'")
    assert cli(*RESUME, "--remove", "cmd:false").json["best"] is not None
    cli(*RESUME, "--remove", "greedy").refused("too few bots")


def test_a_gauntlet_plays_only_the_first_bots_matches(cli):
    bots = ("expert", "greedy", "random")
    options = (*SHORT, "--games", 20, "--out", "league", "--records", "g", "--gauntlet")
    gauntlet = cli("evaluate", *bots, *options, "--names", "new, old,").json
    assert [bot["name"] for bot in gauntlet["bots"]] == ["new", "old", "random"]
    assert {record.bots for record in ce.read_records("g")} >= {("old", "new"), ("new", "random")}
    every = by_pairing(cli("evaluate", *bots, *SHORT, "--games", 20).json)
    assert by_pairing(gauntlet) == {pair: every[pair] for pair in ((0, 1), (0, 2))}
    assert list(by_pairing(cli(*ADD, MIXED).json)) == [(0, 1), (0, 2), (0, 3)]


def test_with_the_same_deals_a_pairing_plays_as_it_would_alone(cli):
    args = (*SHORT, "--games", 300, "--same-deals")
    league = cli("evaluate", "greedy", "expert", MIXED, *args, "--threads", 1).json
    alone = cli("evaluate", "expert", MIXED, *SHORT, "--games", 300).json
    assert by_pairing(league)[1, 2] == by_pairing(alone)[0, 1]
    cli("evaluate", "greedy", "expert", *args, "--games", 70, "--out", "league")
    assert figures(cli(*ADD, MIXED, "--games", 300, "--threads", 2).json) == figures(league)


def test_meeting_the_same_bot_twice_on_the_same_deals_is_no_more_evidence():
    options = {"games": 4000, "task": "deal", "gauntlet": True, "same_deals": True}
    once, twice = (evaluate("expert", *["greedy"] * n, **options) for n in (1, 2))
    assert twice["bots"][0]["pone_hand_ci95"] == pytest.approx(once["bots"][0]["pone_hand_ci95"])
    assert twice["best"]["lead_ci95"] == pytest.approx(once["best"]["lead_ci95"], abs=0.2)


def test_partnerships_can_be_mixed(cli):
    match = ("evaluate", "expert", "greedy", "--players", 4, *SHORT, "--games", 40)
    own = cli(*match, "--partner", "expert", "--partner", "greedy").json
    assert figures(own) == figures(cli(*match).json)
    mixed = cli(*match, "--partner", "random", "--records", "g", "--out", "league").json
    assert [bot["name"] for bot in mixed["bots"]] == ["expert + random", "greedy + random"]
    rules = ce.Rules(4, target=31)
    same = evaluate("expert", "greedy", partners="random", rules=rules, games=40, luck=False)
    assert figures(same) == figures(mixed) != figures(own)
    grown = cli(*ADD, "expert", "--partner", "greedy").json
    assert grown["plan"]["partners"] == ["random", "random", "greedy"]
    seated = [record.bots for record in ce.read_records("g")]
    assert seated[:2] == [
        ("expert", "greedy", "random", "random"),
        ("greedy", "expert", "random", "random"),
    ]
    assert seated[-1] == ("expert", "greedy", "greedy", "random")


def test_a_partner_makes_the_moves_of_its_seat(cli):
    from cribbage_agents import Bot

    match = ("random", "random", "--players", 4, "--partner", "greedy", "--partner", "expert")
    cli("evaluate", *match, "--task", "deal", "--games", 6, "--records", "g")
    for record in ce.read_records("g"):
        events = record.game.events
        hands = json.loads(Path("g").read_text().splitlines()[record.line - 1])["deals"][0]["hands"]
        game = ce.Game(record.game.rules, dealer=events[0].seat, hands=hands)
        for event in events[1:5]:
            if event.seat >= 2:
                assert Bot(record.bots[event.seat], game.rules).move(game) == event.cards
            game.move(event.cards)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("greedy random --names a", "one name for each of the 2 bots, not 1"),
        ("greedy random --names a,a", "given to two bots"),
        (f"greedy random --names a,{'b' * 101}", "100 characters"),
        ("greedy random --add expert", "--add needs --resume"),
        ("greedy random --remove greedy", "--remove needs --resume"),
        ("--resume --out nowhere --add expert", "progress.json"),
        ("greedy random --partner expert", "four players"),
        ("greedy random expert --players 4 --partner expert --partner random", "one for each"),
    ],
)
def test_bad_input_gets_one_clear_line(cli, args, words):
    cli("evaluate", *args.split()).refused(words)
