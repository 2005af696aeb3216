"""The ways in which people really write a game down. Each gives the clean game, or says why not."""

import pytest

import cribbage_env as ce
from cribbage_env.typed import transcript
from helpers import DATA

SAMPLE = (DATA / "transcript-1.txt").read_text()
HEAD = "players: Ann, Ben\ndealer: Ben\n\n"
DEAL = SAMPLE.split("\n\n")[1] + "\n"
HAND = "Ann: 2 3 4 5 (6 7)\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "game.txt").write_text(text, "utf-8")
        return list(ce.read_records(tmp_path / "game.txt"))

    return read


def told(record):
    moves = [(decision.view, decision.cards) for decision in record.decisions()]
    return [str(event) for event in record.events], moves, record.miscounts, len(record.notes)


def dealers(record):
    return [record.bots[event.seat] for event in record.events if event.kind == "deal"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("Ann, Ben", f"Ann {word} Ben") for word in ("&", "+", "/", "-", "VS", "versus", "AND")),
        ("12-17", "Ann 12, Ben 17"),
        ("12-17", "ben: 17 - ANN: 12"),
        ("12-17", "17 Ben and 12 Ann"),
        ("12-17", "Ann 12 - 17 Ben"),
        ("dealer: Ben", "score: Ben* 0 Ann 0"),
        *((end, f"{end} # a comment: 5H") for end in ("Ann, Ben", "9S)", "12-17")),
        ("dealer: Ben\n", "dealer: Ben\ndate: 3 May\nPlace: The Crown\n"),
        ("cut: 8C", "note: she took ages\ncut: 8C"),
        ("J A Q", "J A / Q"),
        ("(29-1) x", "| x"),
        ("(29-1) x", '"go" x'),
        ("(29-1) x", "\u201cGo!\u201d, x"),
        ("cut:", "Turn-up:"),
        ("(15-2) 6", "(15-2) 6\n```"),
        ("crib:", "box:"),
        ("crib:", "kitty:"),
        ("Ann:", "Ann's hand:"),
        ("(2S 9S)", "(2S 9S) (9)"),
        ("(2S 9S)", "(9) (2S 9S)"),
        ("(2S 9S)", "(2S 9S) = 9"),
        ("(2S 9S)", "(2S 9S) 9 points"),
        ("JH KC", "JH KC (4)"),
        ("JH KC", "JH KC - 4"),
        ("9S 6H 7H", "9S 6H 7H (10)"),
        ("\nAnn: (3", "\n== Deal #2 ==\nAnn: (3"),
        ("dealer: Ben\n\n", "dealer: Ben\n\nGame 1\nDeal 1\ndealer: Ben\n"),
        ("format: 1", "Cribbage: the Muggins Cup, 7 to 10\nKitty's birthday\nDad rules"),
    ],
)
def test_another_wording_gives_the_same_game(read, old, new):
    assert old in SAMPLE
    assert list(map(told, read(SAMPLE.replace(old, new)))) == list(map(told, read(SAMPLE)))


@pytest.mark.parametrize(
    ("players", "seats"),
    [
        ("Ann & Cy vs Ben & Di", "Ann Ben Cy Di"),
        ("Ann and Cy, Ben and Di", "Ann Ben Cy Di"),
        ("Ann, Cy v. Ben, Di", "Ann Ben Cy Di"),
        ("Ann/Cy against Ben/Di", "Ann Ben Cy Di"),
        ("Ann & Cy & Ben & Di", "Ann Cy Ben Di"),
        ("Ann vs Cy vs Ben", "Ann Cy Ben"),
        ("Ann, Cy, and Ben", "Ann Cy Ben"),
        ("Ann, Cy & Ben", "Ann Cy Ben"),
    ],
)
def test_partners_sit_opposite_and_others_as_they_are_listed(read, players, seats):
    (record,) = read(f"players: {players}\ndealer: Ben\nAnn: 2 3 4 5")
    assert record.bots == tuple(seats.split())


def test_partners_share_a_named_score(read):
    head = "players: Ann & Cy vs Ben & Di\ndealer: Di\nscore: Ben & Di 40, Ann and Cy 30\n"
    (record,) = read(head + "Ann: 2 3 4 5")
    assert record.game.scores == (30, 40)
    assert "taken to sit Ann, Ben, Cy, Di" in record.notes[0]


@pytest.mark.parametrize("name", ["Dealer", "Box", "Kitty", "Date", "Player #2", "Tom & Jo"])
def test_a_name_is_never_taken_for_a_word(read, name):
    text = SAMPLE.replace("Ben", name).replace("12-17", f"{name} 17, Ann 12")
    (record,) = read(text)
    assert record.bots == ("Ann", name)
    assert told(record)[:3] == told(*read(SAMPLE))[:3]


def test_a_player_called_dealer_deals_first(read):
    (record,) = read(
        "players: Dealer, Pone\n" + DEAL.replace("Ann", "Pone").replace("Ben", "Dealer")
    )
    assert dealers(record) == ["Dealer"]


@pytest.mark.parametrize("first", ["Deal 1\n", ""])
def test_the_deal_passes_in_deals_that_are_not_written(read, first):
    (record,) = read(f"{HEAD}{first}{DEAL}\nDeal 3\nscore: 30-28\n{HAND}\nDeal 6\n{HAND}")
    assert dealers(record) == ["Ben", "Ann"] * 3
    third = next(decision for decision in record.decisions() if decision.deal == 2)
    assert (third.view.dealer, third.view.scores, record.miscounts) == (1, (30, 28), ())


def test_a_number_starts_a_deal_whatever_follows(read):
    (record,) = read(f"{HEAD}Deal 7\n{HAND}Deal 8\ncut: 9")
    assert dealers(record) == ["Ben", "Ann"]


@pytest.mark.parametrize("heading", ["Game 2", "GAME #2: the rematch", "Game 2\nplayers: Ann, Ben"])
def test_a_games_number_starts_another_game(read, heading):
    games = read(f"Game 1\nrules: short\n{HEAD}{DEAL}\n{heading}\ndealer: Ben\n{DEAL}")
    assert [(game.game.scores, game.miscounts) for game in games] == [((12, 17), ())] * 2
    assert games[1].game.rules.target == (121 if "players" in heading else 61)


@pytest.mark.parametrize("above", ["", "Tuesday\n\n", "date: 4 May\n"])
def test_what_stands_just_above_the_players_is_for_their_game(read, above):
    first, second = read(f"{HEAD}{DEAL}\n{above}score: 100-90*\nplayers: Ann, Ben\n{HAND}")
    assert (first.game.scores, first.miscounts, second.game.scores) == ((12, 17), (), (100, 90))
    first, second = read(f"{HEAD}{DEAL}{HEAD}{HAND}")
    assert (first.game.scores, second.game.scores) == ((12, 17), (0, 0))


@pytest.mark.parametrize("count", ["(8)", "[ 8 ]", "8", "for 8", "(8 pts)"])
def test_a_hands_count_is_not_a_discard(read, count):
    text = f"{HEAD}Ann: 5D JC QD QH\ncut: 8S\nplay: Q K J A"
    assert told(*read(text.replace("QH", f"QH {count}"))) == told(*read(text))


def test_a_cribs_fourth_card_may_be_in_brackets(read):
    bare, bracketed = (read(HEAD + DEAL.replace("6H 7H", f"6H {last}")) for last in ("7", "(7)"))
    assert told(*bracketed) == told(*bare)


def test_a_wrong_count_is_noted(read):
    (record,) = read(HEAD + DEAL.replace("(2S 9S)", "(2S 9S) (12)"))
    assert record.notes == ("line 4: 5D JC QD QH counts 9, not 12",)


@pytest.mark.parametrize(
    ("hand", "thrown", "note"),
    [
        ("5D JC QD QH (8)", [], "8 is taken for the hand's count"),
        ("5D JC QD QH (7)", [("7",)], "7 is taken for a discard"),
        ("5 J Q Q (8)", [("8",)], "8 is taken for a discard"),
        ("5 J Q Q (7)", [("7",)], None),
        ("5D JC QD QH (8H)", [("8H",)], None),
    ],
)
def test_with_one_discard_a_number_that_could_be_either_gets_a_note(read, hand, thrown, note):
    (record,) = read(f"players: Ann, Ben, Cy\ndealer: Cy\nAnn: {hand}\ncut: 8S")
    assert [decision.cards for decision in record.decisions()] == thrown
    assert [said[8:].split(";")[0] for said in record.notes] == ([note] if note else [])


def test_a_slip_in_the_numbering_is_noted_and_adds_no_deal(read):
    (record,) = read(HEAD + "".join(f"Deal {number}\n{HAND}" for number in (1, 2, 2, 4)))
    assert dealers(record) == ["Ben", "Ann"] * 2
    assert record.notes[0] == "line 8: this is taken for deal 3, not 2"


@pytest.mark.parametrize(
    "lines", ["rule: kitty", "House rules: kitty", "rule: muggins=false\nrule: kitty"]
)
def test_rules_go_by_other_words(read, lines):
    (record,) = read(f"{lines}\n{HEAD}{HAND}")
    assert record.game.rules == ce.Rules.preset("kitty")


@pytest.mark.parametrize(
    "title",
    [
        "ruls: kitty",
        "Rules - kitty",
        "kitty rules",
        "variant: short",
        "target: 61",
        "muggins=true",
        "no flushes",
        "Game 1, to 61",
        "scor: 100-90",
        "Bem: 5D JC QD QH",
    ],
)
def test_a_title_that_was_meant_to_change_the_game_is_refused(read, title):
    with pytest.raises(ce.CribbageError, match=r"line 1: .* would be skipped as a title; write"):
        read(f"{title}\n{HEAD}{HAND}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"players: Ann & Cy vs Ben\n{HAND}", "line 1: .* is not two teams of two"),
        (f"{HEAD}Deal 2\n{HAND}Deal 1\n{HAND}", "line 6: deal 1 comes after deal 2"),
        (f"{HEAD}{HAND}Deal 999999999\n{HAND}", "line 5: a game is limited to 100 deals"),
        (f"{HEAD}{HAND}Game 2\n{HAND}", "line 6: say who deals first"),
        (f"{HEAD}{DEAL}\nscore: 90-80\n\n{HEAD}{HAND}", "line 11: this could belong to the game"),
        (f"{HEAD}{HAND}rules: short\n{HAND}", "line 5: 'rules:' goes above a game's first cards"),
        (f"{HEAD}{HAND}score: Ann 12, 17", "line 5: a score names every side or none"),
        (f"{HEAD}play: Q / K", "line 4: card 1 of the play: a / starts a new count"),
        (f"{HEAD}play: Q K J / A", "line 4: card 4 of the play: Ben would have played A"),
        (HEAD + DEAL.replace("J 5 4", "J 5 7"), "card 8 of the play: .* Ben does not hold 7"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_is_ambiguous_names_its_line(read, text, message):
    with pytest.raises(ce.CribbageError, match=message):
        read(text)


def test_too_long_a_transcript_is_refused_before_any_game_is_played(read, monkeypatch):
    monkeypatch.setattr(transcript, "read_deal", None)
    with pytest.raises(ce.CribbageError, match="line 20001: a transcript is limited"):
        read((HEAD + DEAL) * 3400)


def test_records_may_have_comments(read):
    games = (DATA / "games-1.jsonl").read_text()
    commented = read("# Monday\n\n" + games.replace("\n", "\n// next\n"))
    assert list(map(told, commented)) == list(map(told, read(games)))
    assert commented[0].line == 3
