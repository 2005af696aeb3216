import dataclasses
import random
import re

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from helpers import ROOT, random_deal, random_rules
from redealing import redeal

CARD = re.compile(r"\b[A2-9TJQK][CDHS]\b")
TASKS = [(players, task) for players in (2, 3, 4) for task in ("game", "deal", "pegging")]


def listed_moves(text):
    label, _, moves = text.splitlines()[-1].partition(": ")
    assert label == "Legal moves"
    return moves.split(", ")


def named_cards(text):
    return set(CARD.findall(text.replace("so TD is the ten of diamonds", "")))


@pytest.mark.parametrize(("players", "task"), TASKS)
def test_the_text_names_the_cards_of_the_view_and_its_moves_can_be_played(players, task):
    rng = random.Random(players)
    rules = dataclasses.replace(random_rules(rng, players, muggins=True), target=31)
    env = ce.env(rules=rules, task=task)
    env.reset(seed=players)
    while True:
        game = env.game
        for seat, agent in enumerate(env.possible_agents):
            view = game.view(seat)
            text = env.observe_text(agent)
            assert text == view.text()
            played = [card for _, card in view.plays]
            seen = {*view.hand, *view.discards, view.starter, *played, *view.showing}
            assert named_cards(text) == seen - {None, "go"}
            assert ("Legal moves" in text) == (seat == game.turn)
        if game.over:
            assert text.endswith("The game is over.")
            break
        moves = listed_moves(env.observe_text(env.agent_selection))
        assert [env.cards_of(env.action_of(move)) for move in moves] == game.legal_moves()
        env.step(env.action_of(rng.choice(moves)))


@pytest.mark.parametrize(("players", "task"), TASKS)
def test_other_hidden_cards_give_the_same_text(players, task):
    rng, compared = random.Random(0), 0
    rules = ce.Rules(players, muggins=True)
    cards, moves = random_deal(rng, rules), []
    game = ce.Game(rules, task=task, dealer=0, **cards)
    while game.phase in ("discard", "play"):
        for seat in range(players):
            view = game.view(seat)
            other_cards, other_moves = redeal(rng, rules, cards, moves, view)
            twin = ce.Game(rules, task=task, dealer=0, **other_cards)
            try:
                for move in other_moves:
                    twin.move(move)
            except ce.IllegalMove:  # These cards could have been played where go was said.
                continue
            if twin.view(seat).plays == view.plays:
                assert twin.view(seat).text() == view.text()
                compared += 1
        moves.append(rng.choice(game.legal_moves()))
        game.move(moves[-1])
    assert compared >= 4 * players


def test_the_rank_game_shows_ranks_alone():
    texts = set()
    deals = (["5H 5S 6D KS", "AC AD 5C KC"], ["5C 5D 6H KH", "AS 6C 6S KD"])
    for seed, hands in enumerate(deals):
        game = ce.Game(seed=seed, task="ranks", ranks="A 5 6 K", dealer=1, hands=hands)
        game.move("K")
        game.move("A")
        texts.add(game.view(0).text())
    (text,) = texts
    assert not CARD.search(text)
    assert "these ranks: A 5 6 K" in text
    assert listed_moves(text) == ["5", "6"]


def test_each_part_of_a_view_changes_the_text():
    view = ce.Game(ce.Rules(players=4), seed=0, dealer=3).view(0)
    view = dataclasses.replace(view, phase="play", showing=("AC", "2C", "3C", "4C"))
    changes = {
        "phase": "claim",
        "seat": 2,
        "dealer": 1,
        "scores": (0, 1),
        "hand": view.hand[1:],
        "discards": ("KS",),
        "starter": "KS",
        "count": 10,
        "pile": ("KS",),
        "plays": ((1, "go"),),
        "legal": view.legal[1:],
        "rules": ce.Rules(players=4, target=61),
        "showing": (),
        "showing_crib": True,
        "task": "deal",
    }
    assert {*changes, "ranks"} == {field.name for field in dataclasses.fields(view)}
    for name, value in changes.items():
        assert dataclasses.replace(view, **{name: value}).text() != view.text(), name
    assert "Score of seat 0 (you) and seat 2 (your partner): 0" in view.text()


def test_each_house_rule_has_words_of_its_own():
    changes = [{}, {"players": 3}, {"target": 61}, {"heels": "black"}, {"heels": "none"}]
    changes.append({"match_points": (2, 3, 3)})
    fields = dataclasses.fields(ce.Rules)
    changes += [{field.name: not field.default} for field in fields if field.type is bool]
    assert {name for change in changes for name in change} == {field.name for field in fields}
    view = ce.Game(seed=0).view(0)
    texts = {dataclasses.replace(view, rules=ce.Rules(**change)).text() for change in changes}
    assert len(texts) == len(changes)


def examples_in_the_manual():
    section = (ROOT / "docs/environment.md").read_text().partition("## Text for language")[2]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


def test_the_arena_takes_the_answers_of_the_manuals_bot(tmp_path):
    path = tmp_path / "prompted.py"
    path.write_text(examples_in_the_manual()[2])
    rules = ce.Rules(target=31, muggins=True)
    results = ca.evaluate(f"{path}:Prompted", "random", games=2, seed=0, rules=rules, threads=1)
    assert results["games"] == 2  # An answer that it refused would have raised BotFault.


def test_the_manual_shows_what_its_example_prints(capsys):
    code, printed = examples_in_the_manual()[:2]
    exec(code, {"ce": ce})
    assert capsys.readouterr().out == printed


def test_an_unknown_agent_has_no_text():
    env = ce.env()
    env.reset()
    with pytest.raises(ce.CribbageError, match="unknown agent"):
        env.observe_text("player_2")
