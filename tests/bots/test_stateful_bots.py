import importlib.util
import io
import json
import sys
from pathlib import Path

import gymnasium
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from bot_processes import misbehaving, none_left, program
from helpers import ROOT, wait_for

DIARIST = """
playing = False
for line in sys.stdin:
    message = json.loads(line)
    playing |= message["type"] == "start"
    answer = {} if playing else {"stateful": True}
    if playing:
        with open(f"diary-{os.getpid()}", "a") as diary:
            diary.write(line)
    if playing and "legal" in message:
        answer = {"points" if message["type"] == "claim" else "cards": message["legal"][0]}
    print(json.dumps(answer), flush=True)
"""


@pytest.fixture(autouse=True)
def _empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def diaries():
    return [list(map(json.loads, p.read_text().splitlines())) for p in Path().glob("diary-*")]


def public(game, seat):
    """What a seat should be told of a game."""
    yield "start", seat
    for e in game.events:
        cards = [] if e.kind == "discard" and e.seat != seat else list(e.cards)
        yield "event", e.deal, e.kind, e.seat, cards, e.points, list(e.scores), e.claimed
    yield "end", game.winner, list(game.scores), game.skunk


def told(diary):
    keys = {
        "start": ("seat",),
        "event": ("deal", "kind", "seat", "cards", "points", "scores", "claimed"),
        "end": ("winner", "scores", "skunk"),
    }
    return [(m["type"], *map(m.get, keys[m["type"]])) for m in diary if m["type"] in keys]


@pytest.mark.parametrize(
    ("options", "instances"),
    [
        ("greedy --rule muggins=true --scores 3,0", 2),
        ("greedy expert --players 3", 6),
        ("greedy --players 4", 4),
    ],
)
def test_each_instance_is_told_its_own_games_in_order(cli, options, instances):
    bot, match = program(DIARIST), (*options.split(), "--rule", "target=31", "--no-luck")
    cli("evaluate", bot, *match, "--games", 12, "--threads", 2, "--records", "g")
    records, per_set = list(ce.read_records("g")), 6 if instances == 6 else 2
    expected = [
        [notice for record in records[game::per_set] for notice in public(record.game, seat)]
        for game in range(per_set)
        for seat, name in enumerate(records[game].bots)
        if name == bot
    ]
    assert len(expected) == instances
    assert sorted(map(told, diaries()), key=repr) == sorted(expected, key=repr)
    for diary in diaries():  # No request comes before the news that it holds.
        plays = 0
        for message in diary:
            plays = (plays + (message.get("kind") in ("play", "go"))) * (
                message.get("kind") != "deal"
            )
            assert "plays" not in message or len(message["plays"]) == plays


def test_each_match_of_a_league_gets_new_instances():
    bot = f"pegging={program(DIARIST)}"
    ca.evaluate(bot, "greedy", "random", games=4, task="deal", same_deals=True)
    assert [[m["type"] for m in diary].count("start") for diary in diaries()] == [2] * 4


@pytest.mark.slow
def test_a_python_bot_gets_calls_and_events(cli):
    Path("mine.py").write_text(
        "class Mine:\n    stateful = True\n    discard = play = lambda _, view: view.legal[0]\n"
        "    def start_game(self, seat, rules): self.lines = [f'{seat} {rules.target}']\n"
        "    def observe(self, event): self.lines += [f'{event} {len(event.items)}']\n"
        "    def end_game(self, winner, scores):\n"
        "        print(*self.lines, winner, scores, sep='\\n', file=open(self.lines[0], 'a'))\n"
    )
    match = ("greedy", "--rule", "target=31", "--no-luck", "--games", 2)
    assert cli("evaluate", "mine.py:Mine", *match, "--records", "g").status == 0
    for seat, record in enumerate(ce.read_records("g")):
        game = record.game
        lines = [
            f"seat {e.seat} discards 0"
            if e.kind == "discard" and e.seat != seat
            else f"{e} {len(e.items)}"
            for e in game.events
        ]
        expected = [f"{seat} 31", *lines, str(game.winner), str(game.scores)]
        assert Path(f"{seat} 31").read_text().splitlines() == expected


@pytest.mark.filterwarnings("ignore:.*forfeits")
def test_after_a_forfeit_a_new_process_starts_with_the_next_game():
    bot = misbehaving("illegal", 40, stateful=True)
    assert ca.evaluate(bot, "greedy", games=8, forfeit=True, luck=False)["bots"][0]["forfeits"] == 4
    wait_for(none_left, 5)


@pytest.mark.parametrize(
    ("kind", "where"), [("event", "deal 1, seat"), ("end", "how its game ended")]
)
def test_a_notice_must_be_answered_too(kind, where):
    failing = (
        f'    if message["type"] == "{kind}":\n        answer = {{"error": "no ink"}}\n    print'
    )
    with pytest.raises(ca.BotFault, match=f"failed: no ink.*{where}"):
        ca.evaluate(program(DIARIST.replace("    print", failing)), "greedy", task="deal")


def test_a_person_can_play_a_stateful_bot(cli, monkeypatch):
    from cribbage_agents.cli.play import prompts

    monkeypatch.setattr(prompts, "ask", lambda game, *_: game.legal_moves()[0])
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    done = cli("play", program(DIARIST), "--rule", "target=61", "--seed", 1, "--records", "g")
    assert done.status == 0, done.err
    (record,), (diary,) = ce.read_records("g"), diaries()
    assert told(diary) == list(public(record.game, 1))


@pytest.mark.parametrize(
    "use",
    [
        lambda bot: ca.Bot(bot).move(ce.Game(seed=0)),
        lambda bot: ca.evaluate(f"search:{bot}", "greedy", games=2, task="pegging", threads=1),
        lambda bot: ca.exploit(bot, ranks="A 5 6 K"),
        lambda bot: [
            gymnasium.make("cribbage/Cribbage-v0", opponents=bot).reset(seed=s) for s in range(9)
        ],
    ],
)
def test_it_is_refused_where_there_are_no_whole_games(use):
    with pytest.raises(ce.CribbageError, match=r"bot\.py.* is stateful"):
        use(program(DIARIST))


def test_the_example_learns_its_opponents_habits():
    found = importlib.util.spec_from_file_location("adaptive", ROOT / "examples/adaptive_bot.py")
    found.loader.exec_module(example := importlib.util.module_from_spec(found))
    pairing = {}
    for name in ("greedy", "random"):
        bot, opponent = example.Adaptive(), ca.Bot(name)
        for seed in range(80):
            game = ce.Game(seed=seed, task="deal", dealer=1)
            while not game.over:
                game.move(
                    opponent.move(game) if game.turn else getattr(bot, game.phase)(game.view(0))
                )
            bot.start_game(0, game.rules)
            for event in game.events:
                bot.observe(event)
        pairing[name] = bot.paired / bot.could_pair
    assert pairing["random"] < 0.6 < pairing["greedy"]
