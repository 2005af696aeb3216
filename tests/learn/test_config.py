import re
import tomllib

import pytest

from cribbage_agents.learn import config_file
from helpers import DATA, ROOT


@pytest.mark.parametrize("name", config_file.presets())
def test_a_resolved_config_reads_back_the_same(name):
    loaded = config_file.load(config_file.locate(name))
    assert config_file.parse(loaded.to_toml(), name) == loaded


def _defaults(learner):
    return tomllib.loads(config_file.parse(f"learner.name = '{learner}'", "").to_toml())


def test_the_default_config_lists_every_default():
    written = tomllib.loads((ROOT / "configs/default.toml").read_text())
    assert written | {"rules": 0} == _defaults("rollout") | {"rules": 0}


def test_the_ppo_config_lists_every_default_or_has_it_in_brackets():
    text = (ROOT / "configs/ppo.toml").read_text()
    untuned = re.sub(r"= .*# \((.*?)\).*", r"= \1", text)
    assert tomllib.loads(untuned)["learner"] == _defaults("ppo")["learner"]


def test_a_config_of_format_1_still_loads():
    assert config_file.load(DATA / "run-1/config.toml").learner.play_hidden == [4, 4]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_people_save_them(tmp_path, encoding):
    clean, path = ROOT / "configs/default.toml", tmp_path / "mon réglage.toml"
    text = clean.read_text().replace("[rules]", "[Rules]").replace('"win"', '"Win"')
    path.write_bytes(text.replace("\n", "\r\n\r\n").encode(encoding))
    assert config_file.load(path) == config_file.load(clean)


@pytest.mark.parametrize("preset", ["default", "three-players", "ranks-small"])
@pytest.mark.parametrize("name", ["rollout", "ppo", "mine.py:Learner"])
def test_choosing_another_learner_starts_from_its_own_defaults(preset, name):
    path = config_file.locate(preset)
    as_written = config_file.load(path)
    chosen = config_file.load(path, [f"learner.name={name}"])
    defaults = config_file.parse(f"learner.name = '{name}'", "")
    assert chosen.learner == (as_written if as_written.learner_name == name else defaults).learner
    assert chosen.rules == as_written.rules


def test_overrides():
    loaded = config_file.parse(
        "", "", ["rules.preset=kitty", "rules.players=4", "learner.play_hidden=[8, 8]", "minutes=2"]
    )
    assert (
        loaded.rules.target,
        loaded.rules.players,
        loaded.learner.play_hidden,
        loaded.minutes,
    ) == (120, 4, [8, 8], 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("minuets = 3", "did you mean 'minutes'"),
        ("learning_rate = 0.1", "did you mean 'learner.learning_rate'"),
        ("[learner]\nlearning_rat = 0.1", "did you mean 'learner.learning_rate'"),
        ("[learner]\nlearning_rate = -1", "learner.learning_rate cannot be -1"),
        ("[learner]\nname = 'pop'", "did you mean 'ppo'"),
        ("[learner]\nnetwork = 'mpl'", "did you mean 'mlp'"),
        ("[learner]\nplay_hidden = [8]", "learner.play_hidden"),
        ("[learner]\nname = 'ppo'\nrounds = 2", "rounds is only for the learner rollout"),
        ("[learner]\nname = 'distillation'\nshards = 2", "only for the learner ppo or rollout"),
        ("[lerner]\nshards = 1", "did you mean 'learner'"),
        ("minutes = 'three'", "minutes cannot be 'three'"),
        ("minutes = nan", "finite"),
        ("reward = 'wins'", "did you mean 'win'"),
        ("task = 'pegging'", 'reward = "points"'),
        ("rules = 'kitty'", "[rules]"),
        ("[rules]\nplayers = 5", "players must be from 2 to 4"),
        ("[rules]\nflush = false", "did you mean 'flushes'"),
        ("[evaluation]\nopponents = ['gredy']", "did you mean 'greedy'"),
        ("opponent = 'exprt'", "did you mean 'expert'"),
        ("start_from = 'nowhere'", "nowhere"),
        ("device = 'cuda:99'", "'cuda:99' is not available"),
        ("format = 3", "format 3"),
        ("format = '2'", "format must be a whole number"),
        ("seed =\xa01", "no-break space"),
        ("seed = ", "not valid TOML"),
        ("a = " + "[" * 5000, "nested"),
        ("a." * 20_000 + "b = 1", "nested"),
        ("#" * 100_000, "limit"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_config_gets_one_clear_line_and_no_folder(cli, tmp_path, text, words):
    (tmp_path / "c.toml").write_text(text, "utf-8")
    cli("train", "--config", "c.toml").refused(words)
    assert not (tmp_path / "runs").exists()


def test_bad_paths_and_flags(cli, tmp_path):
    (tmp_path / "mine.toml").touch()
    cli("train", "--config", "mnie.toml").refused("did you mean 'mine.toml'")
    cli("train", "--config", "kity").refused("did you mean 'kitty'")
    cli("train", "--config", ".").refused("cannot read")
    cli("train", "--set", "seed").refused("KEY=VALUE")
    cli("train", "--minutes", 0).refused("minutes")
    cli("train", "--out", "mine.toml").refused("mine.toml")
    cli("train", "--resume").refused("no run")
