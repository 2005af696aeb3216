import csv
import dataclasses
import warnings

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.engine.play import play_deals
from cribbage_agents.lab.deals import seated
from cribbage_agents.lab.tables import fonts, heat_maps
from cribbage_env.position import blank

SHORT = ce.Rules(target=12)  # A short board has few regions to play.


@pytest.mark.slow
def test_tables_agree_with_what_is_known_of_greedy(cli, tmp_path):
    assert cli("tables", "greedy", "--out", "t", "--deals", 20_000).status == 0

    def read(name):
        assert (tmp_path / "t" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        with (tmp_path / "t" / f"{name}.csv").open() as file:
            return {next(iter(row.values())): row for row in csv.DictReader(file)}

    leads, pegging, crib = read("leads"), read("pegging"), read("crib")
    assert len(leads) == len(pegging) == 1820
    assert all(float(row[hand[-1]]) == 1 for hand, row in leads.items())  # Its highest.
    assert float(read("replies")["K"]["5"]) > 0.25
    assert np.mean([float(row["as_dealer"]) for row in pegging.values()]) > 1
    assert np.mean([float(row["as_pone"]) for row in pegging.values()]) < -1
    for row in pegging.values():
        for role in ("as_pone", "as_dealer"):
            net = float(row[f"pegged_{role}"]) - float(row[f"conceded_{role}"])
            assert net == pytest.approx(float(row[role]), abs=2e-4)
        # The dealer pegs at least one point in every deal.
        assert min(float(row["pegged_as_dealer"]), float(row["conceded_as_pone"])) >= 1
    assert max(crib, key=lambda pair: float(crib[pair]["own_crib"])) == "5 5"
    assert float(read("board")["120"]["dealer_wins"]) > 0.5
    assert read("reply_values")["K"]["reply"] == "K"
    assert (tmp_path / "t" / "board_close_up.png").read_bytes().startswith(b"\x89PNG")
    cli("tables", "greedy", "--out", "t").refused("already exists")


@pytest.fixture(scope="module")
def last_hole():
    """The first point wins, and a five has been cut."""
    return ca.tables("greedy", rules=SHORT, scores=(11, 11), starter="5", deals=10_000, threads=1)


def by_cell(tables):
    return {(row["lead"], row["reply"]): row for row in tables.reply_values}


def test_a_reply_that_scores_the_last_point_wins_for_certain(last_hole):
    replies = by_cell(last_hole)
    for cell in [("K", "5"), ("K", "K"), ("9", "6")]:
        assert (replies[cell]["points"], replies[cell]["win_chance"]) == (2, 1)
        assert replies[cell]["win_chance_gain"] == replies[cell]["win_chance_margin95"] == 0
    quiet = replies["K", "9"]
    assert quiet["win_chance"] + quiet["win_chance_margin95"] < 0.8
    assert quiet["win_chance_gain"] + quiet["win_chance_gain_margin95"] < 0


def test_replies_allow_for_what_was_held(last_hole):
    replies = by_cell(last_hole)
    assert replies["K", "K"]["played"] == 1 > replies["K", "5"]["played"] > 0.6
    for row in last_hole.replies:
        for reply in "A5K":
            held = replies[row["lead"], reply]
            made = (held["played"] or 0) * held["deals"]
            assert made == pytest.approx((row[reply] or 0) * row["deals"], abs=0.5)


def test_cells_with_few_deals_are_marked_and_those_with_none_are_empty(last_hole):
    rows = last_hole.leads + last_hole.replies + last_hole.reply_values + last_hole.pegging
    assert {(row["deals"] < 100, row["few_deals"]) for row in rows} == {(True,) * 2, (False,) * 2}
    (impossible,) = (row for row in last_hole.pegging if not row["deals"])
    assert (impossible["hand"], impossible["as_pone"]) == ("5 5 5 5", None)
    assert not any(row["few_deals"] for row in last_hole.board)


def test_every_crib_has_the_starter(last_hole):
    cribs = {row["discard"]: row["own_crib"] for row in last_hole.crib}
    assert cribs["5 5"] >= 8  # Three fives.
    assert cribs["4 6"] >= 5  # A run and a fifteen.


def test_pegged_and_conceded_have_intervals_that_cover_another_seed():
    one, other = (
        ca.tables("greedy", rules=ce.Rules(target=20), deals=9100, seed=seed, threads=1).pegging
        for seed in (1, 2)
    )
    for name in ("pegged_as_pone", "conceded_as_pone", "pegged_as_dealer", "conceded_as_dealer"):
        gaps = np.array([a[name] - b[name] for a, b in zip(one, other, strict=True)])
        margins = np.hypot(*([row[f"{name}_margin95"] for row in rows] for rows in (one, other)))
        assert 0.95 < np.mean(np.abs(gaps) <= margins) < 0.998  # Each rests on just five deals.


def test_a_heat_map_draws_no_box_for_a_character_of_a_name(last_hole, caplog):
    script_a = "\U0001d49c"  # Of matplotlib's own fonts, the usual one lacks it and another has it.
    found = fonts.lettering(f"bot {script_a}")
    assert (found.text, len(found.families)) == (f"bot {script_a}", 2)
    assert fonts.lettering("张").text in ("张", "\\u5f20")  # By the fonts that are installed.
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        heat_maps.draw("leads", dataclasses.replace(last_hole, bot=f"张伟 {script_a}"))
    assert not raised and "findfont" not in caplog.text


class Turncoat:
    """At 0-0 the pone takes every pair and the dealer avoids them. Later it is the other way."""

    layout = ce.observation_layout(SHORT)

    def probabilities(self, observation, action_mask):
        seen = {name: observation[:, part] for name, part in self.layout.items()}
        takes_pairs = seen["scores"].any(axis=1) == seen["dealer"][:, 0]
        weights = np.ones(action_mask.shape)
        pairs = seen["pile"][:, :13].repeat(4, axis=1)
        weights[:, :52] = np.where(takes_pairs, 1e6, 1e-6)[:, None] ** pairs
        return weights


def test_the_board_allows_for_how_the_bot_plays_near_the_end():
    board = ca.tables(Turncoat(), rules=SHORT, deals=10_000, threads=1).board
    with seated(Turncoat(), SHORT) as policy:
        games = play_deals(blank(SHORT, dealer=0, scores=(11, 11)), policy, 4000, 1)
    won = np.mean(games["winner"] == 0)
    assert won > 0.7  # With its habits at 0-0, the dealer would win under half.
    assert board[-1]["dealer_wins"] == pytest.approx(won, abs=0.1)


@pytest.mark.slow
def test_the_command_takes_scores_and_a_starter(cli):
    given = ("tables", "greedy", "--deals", 1820, "--rule", "target=3", "--out", "t")
    cli(*given, "--scores", "2,3").refused("the dealer's score", "from 0 to 2")
    cli(*given, "--scores", "2*,1*").refused("star")
    cli(*given, "--scores", "1").refused("the pone's and then the dealer's")
    cli(*given, "--starter", "5 6").refused("the starter")
    done = cli(*given, "--scores", "1*,2", "--starter", "JH", "--json")
    assert "Scores: pone 2, dealer 1." in done.err
    found = done.json
    assert (found["scores"], found["starter"]) == ([2, 1], "J")
    assert all(row["few_deals"] for row in found["board"])
    wins = [row["win_chance_as_dealer"] for row in found["pegging"] if row["deals"]]
    assert 0.5 < np.mean(wins) < 0.8  # His heels would have won every game.
