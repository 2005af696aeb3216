import copy
import itertools
import math
import random
import re
import subprocess
import sys

import numpy as np
import pytest

import cribbage_env as ce
from cribbage_env import render
from cribbage_env.render.artwork import Artwork
from cribbage_env.render.scene import history, scene_of
from cribbage_env.render.track import Track
from helpers import play_out, random_deal, random_rules
from reference import DECK

HANDS = ["5C 5D 7H 8S JS QD", "2C 4D 6H TS KC KD"]


def lane(text, seat):
    """A lane's holes and skunk lines in the order of travel, from the spare hole."""
    rows = re.findall(rf"^seat {seat}\S* +(\S.*[.@o*].*)", text.split("\n\n")[0], re.MULTILINE)
    rows = [re.sub(r"[^.@o*|#]", "", row) for row in rows]
    return "".join(row[::-1] if street % 2 else row for street, row in enumerate(rows))


@pytest.mark.parametrize("target", [1, 2, 7, 31, 32, 61, 62, 100, 120, 121, 200, 251, 255])
def test_the_track_has_a_hole_for_every_score(target):
    score = target * 2 // 3
    text = render.ansi(ce.Game(ce.Rules(3, target), 0, scores=(0, score, target - 1)))
    assert text.isascii()
    assert max(map(len, text.splitlines())) <= 80
    for side, expected in enumerate((0, score, target - 1)):
        holes = re.sub("[|#]", "", lane(text, side))
        assert (len(holes), holes.index("@") - 1, holes[-1]) == (target + 2, expected, "*")
    for mark, margin in (("|", 30), ("#", 60)):
        beyond = lane(text, 0).partition(mark)[2].replace("|", "")
        assert len(beyond) == (margin + 1 if target > margin else 0)

    art = Artwork(Track.wide(target), 3)
    places = [place for side in range(3) for place in art.holes(side)]
    assert all(1 < x < art.width - 1 and 1 < y < art.height - 1 for x, y in places)
    assert min(itertools.starmap(math.dist, itertools.combinations(places, 2))) > 0.99


def test_the_back_peg_leapfrogs_and_scores_are_explained():
    game = ce.Game(hands=HANDS, starter="JH", dealer=1, scores=(10, 20))
    for move in ("7H 8S", "2C 4D", "5C", "TS"):
        game.move(move)
    text = render.ansi(game)
    assert (lane(text, 1).index("o") - 1, lane(text, 1).index("@") - 1) == (22, 24)
    assert "seat 1 plays TS for 2 (fifteen 2)" in text
    assert "count 15: 5C TS" in text
    for move in ("5D", "KC", "JS", "KD", "QD", "6H"):
        game.move(move)
    text = render.ansi(game, 1)
    assert "seat 0 shows 5C 5D JS QD for 16 (with JH: fifteens 12, pairs 4)" in text
    coloured = render.ansi(game, 1, colour=True)
    assert coloured != text == re.sub(r"\x1b\[[\d;]+m", "", coloured)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_redealing_hidden_cards_changes_nothing_that_a_seat_is_shown(players):
    rng, compared = random.Random(players), 0
    for trial in range(30):
        rules, seat = random_rules(rng, players), trial % players
        deal = random_deal(rng, rules)
        game, moves = ce.Game(rules, 0, dealer=0, **deal), []
        for _ in range(rng.randrange(players + 5)):
            moves.append(rng.choice(game.legal_moves()))
            game.move(moves[-1])
        view = game.view(seat)
        if any(card == "go" for _, card in view.plays):
            continue  # Other cards might have had to be played.
        known = {*deal["hands"][seat], view.starter, *(card for _, card in view.plays)}
        hidden = [card for card in DECK if card not in known]
        swap = dict(zip(hidden, rng.sample(hidden, len(hidden)), strict=True))

        def swapped(cards, swap=swap):
            return [swap.get(card, card) for card in cards]

        crib_card, starter = swapped([deal["crib_card"], deal["starter"]])
        hands = [swapped(hand) for hand in deal["hands"]]
        twin = ce.Game(rules, 1, dealer=0, hands=hands, crib_card=crib_card, starter=starter)
        try:
            for move in moves:
                twin.move(swapped(move))
        except ce.IllegalMove:
            continue
        if twin.view(seat) != view or twin.turn != game.turn:
            continue
        assert render.ansi(twin, seat) == render.ansi(game, seat)
        assert render.ansi(twin) != render.ansi(game)
        compared += 1
        if compared <= 3:
            assert np.array_equal(render.rgb_array(twin, seat), render.rgb_array(game, seat))
            assert not np.array_equal(render.rgb_array(twin), render.rgb_array(game))
    assert compared >= 10


@pytest.mark.parametrize(
    ("players", "task"), [(2, "game"), (3, "game"), (4, "deal"), (3, "pegging")]
)
def test_a_seat_sees_its_view_and_no_other_card_all_game(players, task):
    rng = random.Random(0)
    game = ce.Game(ce.Rules(players, 41, muggins=players != 3), 5, task=task)
    while True:
        events = game.events
        for seat in range(players):
            view, scene = game.view(seat), scene_of(game, seat)
            assert (scene.held[seat], scene.count) == (view.hand, view.count)
            assert tuple(front for front, _ in scene.pegs) == view.scores
            public = {card for e in events if e.kind != "discard" for card in e.cards}
            public |= set(view.showing)
            drawn = set(re.findall(r"\b[A2-9TJQK][CDHS]\b", render.ansi(game, seat)))
            assert {*view.hand, *view.discards} <= drawn <= {*view.hand, *view.discards, *public}
        if game.over:
            break
        game.move(rng.choice(game.legal_moves()))


def test_a_claim_shows_its_cards_but_not_their_worth_nor_who_discarded_them():
    game = ce.Game(ce.Rules(muggins=True), hands=HANDS, starter="JH", dealer=1)
    for move in ("7H 8S", "2C 4D", "5C", "TS", "5D", "KC", "JS", "KD", "QD", "6H"):
        game.move(move)
    text = render.ansi(game, 1)
    assert text.endswith("seat 0 to claim for the hand")
    assert "to count: 5C 5D JS QD with JH" in text
    assert "crib ?? ?? 2C 4D" in text
    assert "16" not in text
    game.claim(12)
    text = render.ansi(game, 1)
    assert "pairs 4, unclaimed -4" in text
    assert "seat 1 calls muggins for 4" in text
    before = render.rgb_array(game, 0)
    game.claim(2)
    assert "crib 2C 4D 7H 8S" in render.ansi(game, 0)
    assert render.ansi(game, 0).endswith("seat 1 to claim for the crib")
    assert not np.array_equal(before, render.rgb_array(game, 0))


def test_history_holds_every_card_of_a_deal_at_every_step():
    game = play_out(ce.Game(ce.Rules(3, 61), 2), random.Random(2))
    for event, scene in history(game):
        cards = [*itertools.chain(*scene.held, *scene.played), *scene.crib]
        assert len(cards) == len(set(cards)) == 16
        assert tuple(front for front, _ in scene.pegs) == event.scores


def test_images_have_one_size_and_follow_the_game():
    for rules in (ce.Rules(2, 1), ce.Rules(3, 255), ce.Rules(4)):
        game = ce.Game(rules, 0)
        first, last = render.rgb_array(game), render.rgb_array(play_out(game, random.Random(0)))
        assert (first.shape, first.dtype) == (last.shape, last.dtype) == ((704, 1024, 3), np.uint8)
        assert not np.array_equal(first, last)
    with pytest.raises(ce.CribbageError, match="seat must be from 0 to 3"):
        render.rgb_array(game, 4)


def test_a_window_shows_frames_until_it_is_shut(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame = pytest.importorskip("pygame")
    frame, window = render.rgb_array(ce.Game(seed=0)), render.Window()
    window.show(frame)
    assert np.array_equal(
        pygame.surfarray.array3d(window._window.get_surface()), frame.swapaxes(0, 1)
    )
    assert copy.deepcopy(window)._window is None
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=window._window))
    window.show(frame)
    window.show(frame)
    assert window._window is None
    window.close()


def test_a_window_without_pygame_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(ce.CribbageError, match="pip install pygame-ce"):
        render.Window().show(np.zeros((2, 2, 3), np.uint8))


def test_drawing_libraries_load_late():
    code = (
        "import sys, cribbage_env.render; print({'PIL', 'pygame', 'matplotlib'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
