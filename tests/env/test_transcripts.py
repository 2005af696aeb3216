import csv
import json
import random
import re

import pytest

import cribbage_env as ce
from cribbage_agents.pages.replay import to_html
from helpers import DATA, random_rules

SAMPLE = DATA / "transcript-1.txt"
NAMES = ("Ann", "Ben", "Cy", "Di")
HEAD = "players: Ann, Ben\ndealer: Ben\n\n"
DEAL = SAMPLE.read_text().split("\n\n")[1] + "\n"
PEGGING = ("play", "go", "go_point", "last_card", "reset")


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "game.txt").write_text(text, "utf-8", newline="")
        (record,) = ce.read_records(tmp_path / "game.txt")
        return record

    return read


def told(record):
    return [str(event) for event in record.events], record.decisions(), record.game.scores


def played_out(rng, players, muggins=False):
    """A game, and the hands that each of its deals began with."""
    game, dealt = ce.Game(random_rules(rng, players, muggins), rng.randrange(2**32)), []
    while not game.over:
        if game.phase == "discard" and game.turn == (game.dealer + 1) % players:
            dealt.append([game.view(seat).hand for seat in range(players)])
        game.move(rng.choice(game.legal_moves()[:12]))
    return game, dealt


def written(game, dealt, rng, hide, unsuit, say_go):
    """As a transcript, and the (deal, seat) of each hand that it has in full."""

    def cards(names):
        return " ".join(name[0] if rng.random() < unsuit else name for name in names)

    rules = " ".join(f"{k}={v}" for k, v in vars(game.rules).items() if k != "match_points")
    lines = [f"players: {', '.join(NAMES[: game.rules.players])}", f"rules: {rules}"]
    lines.append(f"dealer: {NAMES[game.events[0].seat]}")
    events, listed = game.events, set()
    for number, hands in enumerate(dealt):
        deal = [event for event in events if event.deal == number]
        lines.append("")
        for event in deal:
            if event.kind == "discard" and rng.random() >= hide:
                kept = [card for card in hands[event.seat] if card not in event.cards]
                whole = rng.random() < 0.3 and any(e.kind == "hand" for e in deal)
                thrown = cards(event.cards) if whole else f"({cards(event.cards)})"
                lines.append(f"{NAMES[event.seat]}: {cards(kept)} {thrown}")
                listed |= set() if whole else {(number, event.seat)}
            elif event.kind in ("starter", "crib") and rng.random() >= hide / 2:
                lines.append(f"{event.kind.replace('starter', 'cut')}: {cards(event.cards)}")
        play = [
            cards(e.cards) or "go" for e in deal if e.kind == "play" or (say_go and e.kind == "go")
        ]
        lines.append(f"play: {' '.join(play)}")
        if claims := [str(event.claimed) for event in deal if event.claimed is not None]:
            lines.append(f"claims: {' '.join(claims)}")
        lines.append(f"score: {'-'.join(map(str, deal[-1].scores))}")
    return "\n".join(lines), listed


def pegging(events, deal):
    chosen = (event for event in events if event.kind in PEGGING and event.deal == deal)
    return [(e.kind, e.seat, [card[0] for card in e.cards], e.points) for e in chosen]


def could_be(typed, real):
    """Every card that is named is one of the real ones."""
    left = list(real)
    for card in sorted((card for card in typed if card != "?"), key=len, reverse=True):
        left.remove(next(name for name in left if name.startswith(card)))
    return len(typed) == len(real)


def check_round_trip(read, rng, players):
    game, dealt = played_out(rng, players, muggins=rng.random() < 0.2)
    hide, unsuit, say_go = rng.choice([0, 0.4, 1]), rng.choice([0, 0.5, 1]), rng.random() < 0.5
    text, listed = written(game, dealt, rng, hide, unsuit, say_go)
    record, events = read(text), game.events
    assert (record.game.scores, record.game.winner) == (game.scores, game.winner), text
    assert not record.miscounts, text
    lines = [int(n.split()[1][:-1]) for n in record.notes if "may not be" in n]
    doubtful = {text.split("\n")[:line].count("") - 1 for line in lines}
    assert not (doubtful and say_go and players == 2), text
    for deal in set(range(len(dealt))) - doubtful:
        assert pegging(record.events, deal) == pegging(events, deal), text
    moves = [event for event in events if event.kind in ("discard", "play")]
    found = {(d.deal, d.view.seat, len(d.view.hand)): d for d in record.decisions()}
    assert len(found) + record.left_out == len(moves)
    held = {
        (n, seat): list(hand) for n, hands in enumerate(dealt) for seat, hand in enumerate(hands)
    }
    for move in moves:
        hand = held[move.deal, move.seat]
        if decision := found.pop((move.deal, move.seat, len(hand)), None):
            assert "?" not in decision.view.hand
            assert could_be([c[0] for c in decision.view.hand], hand), text
            assert could_be([c[0] for c in decision.cards], move.cards), text
            assert move.kind == "play" or could_be(decision.view.hand, hand), text
        else:
            assert (move.deal, move.seat) not in listed or move.deal in doubtful, text
        hand[:] = [card for card in hand if card not in move.cards]
    assert not found
    return len(dealt), len(doubtful)


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 4])
def test_games_read_back_with_cards_suits_and_gos_taken_away(read, players):
    for seed in range(5):
        check_round_trip(read, random.Random(seed), players)


def test_the_sample_of_format_1_still_reads():
    (record,) = ce.read_records(SAMPLE)
    assert (record.bots, record.line, record.miscounts) == (("Ann", "Ben"), 2, ())
    assert (record.game.scores, record.game.over, record.left_out) == ((27, 21), False, 3)
    assert record.notes == ("deal 2: x was taken for K",)
    discards = [(d.bot, *d.cards) for d in record.decisions() if d.view.phase == "discard"]
    assert discards == [
        ("Ann", "2S", "9S"),
        ("Ben", "6H", "7H"),  # The crib implies them.
        ("Ann", "8", "K"),
        ("Ann", "2C", "KD"),
    ]


@pytest.mark.parametrize(
    "change",
    [
        str.lower,
        lambda text: "\ufeff" + text.replace("\n", " \r\n"),
        lambda text: "Club night: table 3\nthe final\n\n" + text,
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\ncut", "\n\ncut").replace("\nscore", "\n\nscore"),
        lambda text: text.replace("\n\nAnn", "\nDeal 2:\n# a comment\nAnn"),
        lambda text: text.replace("\n", ",,\n").replace("5D JC", "5D,, JC,"),
        lambda text: text.replace("5D JC QD QH (2S 9S)", "(5♦ J♣ Q♦ Q♥) (2♠-9♠)"),
        lambda text: text.replace("5D JC QD QH (2S 9S)", "2S 5D 9S JC QD QH"),
        lambda text: text.replace("5D JC QD QH (2S 9S)", "2S 5D 9S JC QD QH [2S 9S]"),
        lambda text: text.replace("KC\n", "KC (? ?)\n"),
        lambda text: text.replace("J A Q", "J (30-3) A (31 for 2)\nplay: Q"),
        lambda text: text.replace("(29-1)", "go"),
        lambda text: text.replace("(29-1)", "Go, go").replace("(15-2)", ""),
        lambda text: text.replace("dealer: Ben", "score: 0-0*").replace("12-17", "12 \u2013 17*"),
        lambda text: text.replace("score: 12-17\n\n", "\nscore: 12*-17\n"),
        lambda text: text.replace("score: 12-17\n", "").replace("Ann, Ben", "Ann and Ben"),
    ],
)
def test_other_ways_to_write_the_sample(read, change):
    def moves(record):
        return told(record)[0], [(d.view, d.cards) for d in record.decisions()]

    changed = change(SAMPLE.read_text())
    assert changed != SAMPLE.read_text()
    assert moves(read(changed)) == moves(read(SAMPLE.read_text()))


def test_the_game_goes_on_from_a_miscount(read):
    record = read(SAMPLE.read_text().replace("12-17", "10-17"))
    (miscount,) = record.miscounts
    assert (miscount.line, miscount.player, miscount.written, miscount.counted) == (
        10,
        "Ann",
        10,
        12,
    )
    assert next(d for d in record.decisions() if d.deal == 1).view.scores == (10, 17)


@pytest.mark.parametrize(("score", "miscounts"), [(10, 1), (11, 0), (12, 0), (13, 1), (15, 1)])
def test_missing_suits_allow_for_nobs_but_give_no_points(read, score, miscounts):
    deal = DEAL.replace("JC", "J").replace("8C", "8")  # With a pair, Ann can have no flush.
    record = read(HEAD + deal.replace("12-17", f"{score}-17"))
    assert [event.points for event in record.events if event.kind == "hand"] == [8, 4]
    assert len(record.miscounts) == miscounts


@pytest.mark.parametrize("crib", ["", "crib: 2S 9S x 7H\n"])
@pytest.mark.parametrize(("points", "possible"), [(24, True), (29, True), (19, False), (39, False)])
def test_an_unseen_crib_does_not_hide_an_impossible_score(read, crib, points, possible):
    (counted,) = (event.points for event in read(HEAD + DEAL).events if event.kind == "crib")
    score = 17 - counted + points
    deal = DEAL.replace("crib: 2S 9S 6H 7H\n", crib).replace("12-17", f"12-{score}")
    miscounts = read(HEAD + deal).miscounts
    assert [(wrong.player, wrong.written) for wrong in miscounts] == [("Ben", score)] * (
        not possible
    )
    if not possible and not crib:
        assert str(miscounts[0]).endswith(f"and the rest cannot add {points}")


def test_a_written_score_decides_the_game_whatever_is_unknown(read):
    start = HEAD + "score: 110-118\nBen: 5 5 5 J\nplay: 2 5 4 5 3 J\n"
    lost = read(start.replace("2 5 4 5 3 J", "2 5 4 5 3 J 9 5") + "score: 121-120")
    assert (lost.game.winner, lost.game.scores, lost.miscounts) == (0, (121, 120), ())
    assert not read(start).game.over
    goes_on = read(HEAD + "score: 110-100\n" + DEAL.replace("12-17", "120-117") + "\ncut: 4")
    assert (goes_on.game.over, len(goes_on.miscounts)) == (False, 2)


def test_a_play_that_can_be_read_in_two_ways_is_not_taken_as_known(read):
    unsure = read(HEAD + "play: Q K J A Q J 5 4")
    assert "line 4: card 4 of the play is taken to be Ben's, but may not be" in unsure.notes[0]
    assert (unsure.decisions(), unsure.left_out) == ([], 10)
    sure = read(HEAD + "play: Q K J go A Q J 5 4")
    assert [d.view.seat for d in sure.decisions()] == [0, 1, 0, 0, 1, 0, 1, 1]


def test_a_game_may_stop_anywhere_and_a_file_may_hold_several(read, tmp_path):
    lines = (HEAD + DEAL).splitlines(keepends=True)
    games = ["".join(lines[:upto]) for upto in range(4, len(lines) + 1)]
    (tmp_path / "all").write_text("\n".join(games))
    records = list(ce.read_records(tmp_path / "all"))
    assert [len(record.decisions()) for record in records] == [1, 1, 1, 9, 10, 10]
    assert not any(record.game.over for record in records)
    no_play = read(HEAD + DEAL.replace("play:", "#") + "\nAnn: A 2 3 4 (5 6)")
    assert (no_play.miscounts, no_play.decisions()[-1].view.scores) == ((), (12, 17))
    assert "deal 1 has no score" in read(HEAD + "Ann: A 2 3 4 (5 6)\n\nBen: 5").notes[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Ben: AC", "Bem: AC", "line 5: unknown player or word 'bem'; did you mean 'ben'"),
        ("Ben: AC", "Ben AC", "line 5: 'Ben AC 4C JH KC' needs a name or a word, and a colon"),
        ("Ben: AC", "Ben: 5D", "line 5: 5D appears more than once"),
        ("QH (2S", "QH 3 (2S", "line 4: a hand keeps 4 cards and throws 2, not 5 and 2"),
        ("9S)", "9S", "line 4: a bracket has no partner"),
        ("cut: 8C", "cut: 8C\ncut: 9", "line 7: this deal has 'cut' already, on line 6"),
        ("Q K J A", "Q 7 J A", "line 7: card 2 of the play: it is Ben's turn, but Ben does not"),
        ("Q K J A", "Q K J go A", "line 7: card 3 of the play: .*Ben cannot say go with A"),
        ("Q K J A", "Q go K J A", "line 7: card 1 of the play: nobody can say go after Q"),
        ("5 4", "5 4 3", "line 7: card 9 of the play: 3 is played after every hand is out"),
        ("crib: 2S", "crib: 3S", "line 8: the crib does not fit the discards 2S 9S"),
        ("12-17", "12", "line 9: a score is 2 numbers"),
        ("12-17", "121-17\n\ncut: 5", "line 11: the game is over"),
        ("dealer: Ben", "", "line 4: say who deals first"),
        ("dealer: Ben", "dealer: Ben\nscore: 3*-4", "line 2: the star on line 3 is not the dealer"),
        ("Ann, Ben", "Ann, ann", "line 1: a player needs a name of their own"),
        ("players", "format: 2\nplayers", "line 1: format '2' is not 1"),
        ("dealer", "rules: kity\ndealer", "line 2: unknown preset 'kity'"),
        ("12-17", "12-17" + "\n\ncut: 5" * 100, "line 209: a game is limited to 100 deals"),
        ("12-17", "12-17" + "\n" * 20_000, "line 20001: a transcript is limited to 20,000 lines"),
        ("8C", "8C" + " " * 1000 + "5", "line 6: .* of 1,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_have_happened_names_its_line(read, old, new, message):
    with pytest.raises(ce.CribbageError, match=message):
        read((HEAD + DEAL).replace(old, new))


def damaged(text, rng):
    pieces = re.split(r"(\s)", text)
    junk = ["", "", "x", "?", "go", "(", "(5)", "(31-2)", "*", "\n", "\n\n", "5", "J", "A", "121-0"]
    for _ in range(rng.randint(0, 2)):
        pieces[rng.randrange(0, len(pieces), 2)] = rng.choice(junk + rng.sample(pieces, 30))
    lines = "".join(pieces).split("\n")
    return "\n".join(line for line in lines if rng.random() > 0.06)


def fuzz(read, rng, times):
    """How many were read, of so many damaged transcripts. Any other must get a clear error."""
    texts = [SAMPLE.read_text()]
    for players in (2, 3, 4):
        text, _ = written(*played_out(rng, players, players == 3), rng, 0.4, 0.7, players == 4)
        texts.append("\n\n".join(text.split("\n\n")[:3]))
    read_whole = 0
    for _ in range(times):
        try:
            record = read(damaged(rng.choice(texts), rng))
        except ce.CribbageError as error:
            assert re.search(r"game\.txt, line [1-9]\d*: ", str(error))
            assert "seat " not in str(error)  # The replay found a fault in the stand-ins.
            continue
        assert all("?" not in decision.view.hand for decision in record.decisions())
        assert record.events[-1].scores == record.game.scores
        read_whole += bool(to_html(record))
    return read_whole


@pytest.mark.slow
def test_a_damaged_transcript_is_read_or_gets_a_clear_error(read):
    assert 10 < fuzz(read, random.Random(0), 100) < 90


def test_export_leaves_cards_as_they_were_written(cli):
    done = cli("export", SAMPLE)
    rows = [row for row in csv.DictReader(done.out.splitlines()) if row["deal"] == "1"]
    seen = [(row["hand"], row["discards"], row["starter"], row["cards"]) for row in rows]
    assert seen[:2] == [("3 3 4 6 8 K", "", "", "8 K"), ("8 9 Q x", "? ?", "9", "Q")]
    assert "3 decisions are left out" in done.err


def test_the_replay_shows_nothing_that_was_made_up(read):
    page = to_html(read(SAMPLE.read_text().replace("12-17", "10-17")))
    steps = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page, re.DOTALL)[1])["steps"]
    second = [step for step in steps if step["deal"] == 1]
    assert second[0]["table"]["held"] == [[*"33468K"], [*"89Qx", None, None]]
    assert not re.search(r'"[2-9ATJQK][CDHS]"', json.dumps(second))
    crib = next(step for step in second if step["kind"] == "crib")
    assert (crib["points"], crib["items"], crib["cards"]) == (None, [], [*"8K??9"])
    assert "A miscount: 10 is written, but the cards give 12." in [step["note"] for step in steps]
