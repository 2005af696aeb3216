import json
import random
from pathlib import Path

import numpy as np
import pytest

import cribbage_env as ce
from cribbage_agents.lab.export import steps
from cribbage_env import records
from helpers import DATA

KINDS = {
    "standard": ({}, "game", "win"),
    "three": ({"players": 3, "target": 61}, "game", "match"),
    "four": ({"players": 4}, "deal", "points"),
    "muggins": ({"muggins": True, "target": 61}, "game", "points"),
    "pegging": ({}, "pegging", "points"),
}


def played(rules, task, reward, seed, most=10_000):
    """A random game's record, and what the environment showed and paid at each step."""
    env, generator, rows = ce.env(rules=rules, task=task, reward=reward), random.Random(seed), []
    env.reset(seed=seed)
    while not env.game.over and len(rows) < most:
        seat, seen = env.game.turn, env.observe(env.agent_selection)
        env.step(action := generator.choice(np.flatnonzero(seen["action_mask"])))
        row = {"seat": seat, "action": action, "rewards": list(env.rewards.values())}
        rows.append(seen | row | {"terminated": env.game.over, "truncated": False})
    rows[-1]["truncated"] = not env.game.over
    return records.game_line(env.game, ["a"] * rules.players), rows


def exported(cli, text, *flags):
    Path("games").write_text(text)
    Path("x.npz").unlink(missing_ok=True)
    done = cli("export", "games", "--out", "x.npz", *flags)
    assert done.status == 0, done.err
    with np.load("x.npz") as arrays:
        return dict(arrays)


@pytest.mark.parametrize("kind", KINDS)
def test_the_arrays_are_what_the_environment_gave(cli, monkeypatch, kind):
    options, task, reward = KINDS[kind]
    games = [played(ce.Rules(**options), task, reward, *game) for game in ((1,), (2, 5), (3,))]
    monkeypatch.delattr(records, "read_game")  # The slow reader is not needed.
    found = exported(cli, "".join(line for line, _ in games), "--reward", reward)
    rows = [row | {"line": line} for line, game in enumerate(games, 1) for row in game[1]]
    assert (found.pop("format"), found.pop("reward")) == (1, reward)
    assert found.keys() == rows[0].keys()
    for name, array in found.items():
        assert np.array_equal(array, [row[name] for row in rows]), name


def test_any_way_of_writing_a_game_gives_the_same_arrays(cli):
    deal = {
        "hands": ["2S 5D 9S JC QD QH", "AC 4C 6H 7H JH KC"],
        "discards": ["2S 9S", "6H 7H"],
        "starter": "8C",
        "plays": "QD KC JC AC QH JH 5D 4C",
        "scores": [12, 17],
    }
    game = {"format": 1, "bots": ["a", "b"], "rules": {}, "dealer": 1, "deals": [deal]}
    usual = exported(cli, json.dumps(game | {"task": "game", "scores": [0, 0]}))
    assert usual["truncated"].tolist() == [False] * 9 + [True]
    transcript = (
        "players: Ann, Ben\ndealer: Ben\n\nAnn: 5D JC QD QH (2S 9S)\nBen: AC 4C JH KC (6H 7H)\n"
        "cut: 8C\nplay: QD KC JC AC QH JH 5D 4C\n"
    )
    for text in ("\ufeff\r\n" + json.dumps(game).lower(), transcript):
        found = exported(cli, text)
        assert all(np.array_equal(found[name], usual[name]) for name in usual.keys() - {"line"})


def test_a_forfeit_is_paid_at_the_step_before_it(cli):
    game = json.loads(played(ce.Rules(), "game", "win", 1, 1)[0])
    quitter = game["dealer"]
    game |= {"forfeit": quitter, "winner": 1 - quitter, "unfinished": False}
    found = exported(cli, json.dumps(game))
    assert found["terminated"].tolist() == [True]
    assert found["rewards"][0, quitter] == -1


def damaged(value, generator):
    """The JSON, with one thing somewhere in it changed or left out."""
    if isinstance(value, dict | list) and value and generator.random() < 0.93:
        keys = (
            list(value) + ["deals"] * 20 * ("deals" in value)
            if isinstance(value, dict)
            else range(len(value))
        )
        value, key = value.copy(), generator.choice(keys)
        if generator.random() < 0.1:
            del value[key]
        else:
            value[key] = damaged(value[key], generator)
        return value
    if isinstance(value, str) and (cards := value.split()) and generator.random() < 0.8:
        other = generator.choice([*cards, "", "5H", "KS", "AC AC"])
        cards[generator.randrange(len(cards))] = other
        return " ".join(cards)
    return generator.choice([None, True, -1, 0, 1, 30, 2**70, 1.5, "", [], [[1], [2]], {}])


@pytest.mark.parametrize("kind", ["standard", "three", "muggins"])
def test_damage_is_refused_just_as_the_usual_reader_refuses_it(tmp_path, kind):
    def outcome(read):
        try:
            return len(list(read()))
        except ce.CribbageError as error:
            return str(error)

    game = json.loads(played(ce.Rules(**KINDS[kind][0] | {"target": 31}), "game", "win", 4)[0])
    generator, path, refused = random.Random(0), tmp_path / "games", 0
    for _ in range(80):
        path.write_text(json.dumps(damaged(game, generator)))
        expected = outcome(lambda: ce.read_records(path))
        assert outcome(lambda: steps.read_steps(path, 0)) == expected
        refused += expected != 1
    assert refused > 50


def test_what_arrays_cannot_hold_is_refused_and_leaves_no_file(cli):
    two, three = (played(ce.Rules(players), "deal", "win", 1)[0] for players in (2, 3))
    for text, flags, cause in [
        (two + three, (), "differ in size"),
        ((DATA / "transcript-1.txt").read_text(), (), "export it as CSV"),
        ("", (), "has no games"),
        (two, ("--reward", "wins"), "did you mean 'win'"),
    ]:
        Path("games").write_text(text)
        cli("export", "games", "--out", "x.npz", *flags).refused(cause)
    cli("export", "games", "--out", "x.csv", "--reward", "win").refused("only for")
    assert [path.name for path in Path().iterdir()] == ["games"]


def test_another_suffix_is_told_that_it_got_csv(cli):
    assert "holds CSV" in cli("export", DATA / "unfinished-1.jsonl", "--out", "x.parquet").err
    assert "holds CSV" not in cli("export", DATA / "unfinished-1.jsonl", "--out", "x.CSV").err


def test_the_stored_sample_is_what_is_written_today(cli):
    found = exported(cli, (DATA / "unfinished-1.jsonl").read_text())
    with np.load(DATA / "steps-1.npz") as sample:
        assert all(np.array_equal(found[name], sample[name]) for name in sample.files)
