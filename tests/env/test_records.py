import contextlib
import csv
import json
import random

import pytest

import cribbage_env as ce
from cribbage_agents import decision_rows
from helpers import DATA

SAMPLE = DATA / "games-1.jsonl"


def read(path):
    return [(record.bots, record.game.events) for record in ce.read_records(path)]


def test_records_of_format_1_still_replay():
    games = [record.game for record in ce.read_records(SAMPLE)]
    assert [(game.rules.players, game.scores) for game in games] == [
        (2, (45, 61)),
        (3, (111, 97, 121)),
        (4, (23, 19)),
    ]


@pytest.mark.parametrize("options", [[], ["--discarder", "expert"]])
def test_pegging_records_say_who_discarded(cli, options):
    cli(
        "evaluate",
        "greedy",
        "greedy",
        "--task",
        "pegging",
        "--games",
        4,
        "--records",
        "g",
        *options,
    )
    bots = {(row["phase"], row["bot"]) for row in decision_rows("g")}
    assert bots == {("discard", options[1] if options else "random"), ("play", "greedy")}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_people_save_them(tmp_path, encoding):
    path = tmp_path / "mes parties é.jsonl"
    path.write_bytes(
        ("\r\n" + SAMPLE.read_text().lower().replace("\n", " \r\n\r\n")).encode(encoding)
    )
    assert read(path) == read(SAMPLE)


def test_a_record_may_leave_out_what_its_moves_imply(tmp_path):
    whole = json.loads(SAMPLE.read_text().splitlines()[0])
    bare = {name: whole[name] for name in ("format", "bots", "rules", "dealer")}
    bare["deals"] = [
        {name: d[name] for name in ("hands", "starter", "plays")} for d in whole["deals"]
    ]
    bare["deals"][-1]["discards"] = whole["deals"][-1]["discards"]
    (tmp_path / "g").write_text(json.dumps(bare))
    assert read(tmp_path / "g") == read(SAMPLE)[:1]


@pytest.mark.parametrize("says", [{}, {"unfinished": True, "winner": None}])
def test_a_record_may_stop_between_deals(tmp_path, says):
    fields = json.loads(SAMPLE.read_text().splitlines()[0])
    del fields["winner"], fields["skunk"], fields["deals"][2:]
    (tmp_path / "g").write_text(json.dumps(fields | says))
    (record,) = ce.read_records(tmp_path / "g")
    assert (record.game.over, list(record.game.scores)) == (False, fields["deals"][1]["scores"])
    assert record.events == [event for event in read(SAMPLE)[0][1] if event.deal < 2]


def swap_plays(record):
    first, second, *rest = record["deals"][0]["plays"].split()
    record["deals"][0]["plays"] = " ".join([second, first, *rest])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (swap_plays, "deal 1: seat . does not hold"),
        (lambda r: r["deals"][1].update(scores=[1, 2]), r"deal 2: the record has scores \[1, 2\]"),
        (lambda r: r["deals"][0].update(starter=r["deals"][0]["plays"][:2]), "more than once"),
        (lambda r: r["deals"][0].update(discards=["", ""]), "discard is missing"),
        (lambda r: r["deals"].append(r["deals"][0]), "the game is over"),
        (lambda r: r.update(winner=1 - r["winner"]), "has winner"),
        (lambda r: r.update(winner=None, deals=r["deals"][:1], unfinished=False), "stop before"),
        (lambda r: r.update(deals=r["deals"][:1]), "has winner"),
        (lambda r: r.update(format=3), "format 3"),
        (lambda r: r.update(format=2, deals=[{"concealed": "7b"}]), "concealed deal is damaged"),
        (lambda r: r.pop("rules"), "'rules' is missing"),
    ],
)
def test_a_damaged_record_names_its_line(tmp_path, damage, message):
    good = SAMPLE.read_text().splitlines()[0]
    damage(record := json.loads(good))
    (tmp_path / "g").write_text(f"{good}\n\n{json.dumps(record)}\n")
    with pytest.raises(ce.CribbageError, match=f"line 3: .*{message}"):
        read(tmp_path / "g")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'[\n  {"format": 1}\n]', "line 1: this JSON is spread over lines"),
        (b'{"format": 1, "bo', "line 1: not valid JSON"),
        (b"[" * 100_000, "nested"),
        (b" " * 10**6 + b"1", "limit"),
        (b"\x80\x04pickle", "not UTF-8"),
    ],
    ids=range(5),
)
def test_export_refuses_what_is_no_record_and_writes_nothing(cli, tmp_path, content, words):
    (tmp_path / "g").write_bytes(content)
    cli("export", "g", "--out", "d.csv").refused(words)
    assert [path.name for path in tmp_path.iterdir()] == ["g"]


def test_any_field_of_any_type_gets_a_clear_error(tmp_path):
    rng, refused = random.Random(0), 0
    junk = [None, True, -1, 2**70, 0.5, "", "5H", [], {}, [[]], [None, None], {"a": 1}, ["5H", 3]]
    for _ in range(500):
        record = node = json.loads(rng.choice(SAMPLE.read_text().splitlines()))
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or rng.random() < 0.3:
                break
            node = node[key]
        node[key] = rng.choice(junk)
        (tmp_path / "g").write_text(json.dumps(record))
        refused += 1
        with contextlib.suppress(ce.CribbageError):
            read(tmp_path / "g")
            refused -= 1
    assert refused > 450


def test_export_has_a_row_for_every_move(cli, tmp_path):
    assert cli("export", SAMPLE, "--out", "d.csv").status == 0
    rows = list(csv.DictReader((tmp_path / "d.csv").read_text().splitlines()))
    moves = [e for _, events in read(SAMPLE) for e in events if e.kind in ("discard", "play")]
    assert [(row["phase"], int(row["seat"]), row["cards"]) for row in rows] == [
        (move.kind, move.seat, " ".join(move.cards)) for move in moves
    ]
    cli("export", SAMPLE, "--out", "d.csv").refused("already exists")
