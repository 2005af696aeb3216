"""What version 0 of each environment gives for a seed. A change needs a new version."""

import hashlib
import random

import gymnasium
import numpy as np
import pytest

import cribbage_env as ce

# A name for each setting: its preset, muggins, task and reward.
SETTINGS = {
    "win": ("standard", False, "game", "win"),
    "match": ("short", False, "game", "match"),
    "points": ("standard", False, "game", "points"),
    "deal": ("standard", False, "deal", "points"),
    "deal-win": ("standard", False, "deal", "win"),
    "pegging": ("standard", False, "pegging", "points"),
    "kitty": ("kitty", False, "game", "points"),
    "muggins": ("short", True, "game", "points"),
}
INFO = ("score", "opponent_score", "is_dealer")

# The digests for 2, 3 and 4 players.
PETTINGZOO = {
    "win": ("cfa3e7d8a087", "ada7cb0d4c0a", "e0d9aea7a84e"),
    "match": ("a19d54c2afcb", "ac082ba11e1c", "2159b8aba473"),
    "points": ("c5e7c8830190", "836c454bcb7b", "f852f76e927c"),
    "deal": ("6ce175e19afd", "f6ac8b4f9a64", "0c1862f21784"),
    "deal-win": ("5964825c41cd", "9cce327e7adf", "a405e0bff458"),
    "pegging": ("eeb10882e85f", "fb20ab1167fa", "949236cdc094"),
    "kitty": ("a7eef05bbf34", "500f52e3f367", "fc5cbef88936"),
    "muggins": ("27303186fa84", "ef9f07f53e7e", "0266fcdf42de"),
}
BATCH = {
    "win": ("4026dc6aae76", "181442272911", "a5161df50a69"),
    "match": ("f8a647a73391", "54c6ce701bab", "4baae1c4c1e8"),
    "points": ("796c17284610", "8c516e746f06", "721505f36b9a"),
    "deal": ("003fec550380", "eef0455885d0", "7f4507bb20f5"),
    "deal-win": ("8ac433001aa8", "f043983be4f4", "58c0ef6661ab"),
    "pegging": ("227a43524a81", "e8d3490e439f", "8eda330c358d"),
    "kitty": ("4c640aa8483e", "a85fa8e20a49", "5076c1698501"),
    "muggins": ("78f66d574849", "043897abe163", "6379002bf019"),
}
GYMNASIUM = {
    "win": ("adc97f06d5e3", "2b5a0c1b3cc8", "44d062955ab5"),
    "match": ("5b29fe61e07b", "8947f5a55c11", "caf518bb538f"),
    "points": ("eab75572deac", "1e7e422dcc7a", "2e07a300bace"),
    "deal": ("b2624472172d", "ef331081f295", "85e009f4daa4"),
    "deal-win": ("e3cb49dd1945", "f2406a4a526f", "36d943092bfb"),
    "pegging": ("e975bd62a801", "d9e8ad9937e7", "a171e8ff7533"),
    "kitty": ("52706daac7c6", "95c683077361", "78796b0c03c0"),
    "muggins": ("132371e41d3f", "d498abfd0907", "90cd14d50adc"),
}
VECTOR = {
    "win": ("e2ae64dbf2ac", "d911209e9b99", "84d81e59d311"),
    "match": ("43cff2a6d2b0", "83cdd67760a9", "7d84c059823b"),
    "points": ("eb45760df2b3", "c963498a7c53", "31744f0545f6"),
    "deal": ("2e65acbe3d38", "4d1bf9974cd4", "ed93f6c46658"),
    "deal-win": ("0ffed5b49e55", "3a95a9eaf984", "c5c37f09c7ec"),
    "pegging": ("58a2c6a46f8a", "aeec02019a66", "d80d195e94e6"),
    "kitty": ("d4d2a07211a2", "4d41c8164f33", "9a27b7c694b3"),
    "muggins": ("329207fd933f", "3f26278e89a4", "2d54471641a6"),
}


class Trace:
    """Makes seeded moves, and hashes the values and shapes of what comes back."""

    def __init__(self):
        self.hash, self.random = hashlib.sha256(), random.Random(0)

    def add(self, *values):
        for value in values:
            array = np.asarray(value, "<f8") + 0.0  # Minus zero is the same reward as zero.
            self.hash.update(str(array.shape).encode() + array.tobytes())

    def see(self, observation, info, keys=INFO):
        seen, mask = observation["observation"], observation["action_mask"]
        assert (seen.dtype, mask.dtype) == (np.uint8, np.int8)
        self.add(seen, mask, *(info[key] for key in keys))

    def choose(self, mask):
        legal = np.flatnonzero(mask)
        # Of a seeded Random's methods, Python promises only random() never to change.
        return int(legal[int(self.random.random() * len(legal))]) if len(legal) else 0


def digests(play, name):
    preset, muggins, task, reward = SETTINGS[name]
    found = []
    for players in (2, 3, 4):
        trace, rules = Trace(), ce.Rules.preset(preset, players=players, muggins=muggins)
        play(trace, rules=rules, task=task, reward=reward)
        found.append(trace.hash.hexdigest()[:12])
    return tuple(found)


def play_pettingzoo(trace, **arguments):
    env = ce.env(**arguments)
    for seed in (7, None) if arguments["task"] == "game" else (7, *[None] * 5):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, info = env.last()
            trace.see(observation, info)
            trace.add(env.possible_agents.index(agent), reward, terminated, truncated, env.state())
            for other in env.agents:
                trace.see(env.observe(other), env.infos[other])
                trace.add(env.rewards[other])
            env.step(None if terminated else trace.choose(observation["action_mask"]))


def play_batch(trace, **arguments):
    for skip_forced in (False, True):
        batch = ce.BatchEnv(3, seed=7, threads=1, skip_forced=skip_forced, **arguments)
        step, ended = batch.reset(), 0
        while ended < 4:
            chosen = np.array([trace.choose(mask) for mask in step.action_mask])
            trace.add(step.observation, step.action_mask, step.seat, batch.state())
            step = batch.step(batch.random_actions() if skip_forced else chosen)
            trace.add(step.rewards, step.terminated, step.scores)
            ended += step.terminated.sum()


def play_gymnasium(trace, **arguments):
    mixed = ["expert", "random", "greedy"][: arguments["rules"].players - 1]
    discarder = "expert" if arguments["task"] == "pegging" else None
    for more in ({}, {"opponents": mixed, "discarder": discarder, "skip_forced": True}):
        with gymnasium.make("cribbage/Cribbage-v0", **arguments, **more) as env:
            for seed in (7, None):
                (observation, info), terminated = env.reset(seed=seed), False
                trace.see(observation, info)
                while not terminated:
                    action = trace.choose(observation["action_mask"])
                    observation, reward, terminated, truncated, info = env.step(action)
                    trace.see(observation, info, (*INFO, "illegal"))
                    trace.add(reward, terminated, truncated)


def play_vector(trace, **arguments):
    modes = {"SameStep": "greedy", "NextStep": "expert", "Disabled": "random"}
    for mode, opponents in modes.items():
        envs = gymnasium.make_vec(
            "cribbage/Cribbage-v0", 3, opponents=opponents, autoreset_mode=mode, **arguments
        )
        (observations, infos), ended = envs.reset(seed=7), 0
        while ended < 4:
            trace.see(observations, infos)
            actions = np.array([trace.choose(mask) for mask in observations["action_mask"]])
            observations, rewards, terminated, truncated, infos = envs.step(actions)
            trace.add(rewards, terminated, truncated)
            ended += terminated.sum()
            if mode == "SameStep":
                for slot in np.flatnonzero(terminated):
                    final = {key: infos["final_info"][key][slot] for key in INFO}
                    trace.see(infos["final_obs"][slot], final)
            elif mode == "Disabled" and terminated.any():
                trace.see(observations, infos)
                observations, infos = envs.reset(options={"reset_mask": terminated})
        envs.close()


@pytest.mark.parametrize("name", SETTINGS)
def test_pettingzoo(name):
    assert digests(play_pettingzoo, name) == PETTINGZOO[name]


@pytest.mark.parametrize("name", SETTINGS)
def test_batch(name):
    assert digests(play_batch, name) == BATCH[name]


@pytest.mark.parametrize("name", SETTINGS)
def test_gymnasium(name):
    assert digests(play_gymnasium, name) == GYMNASIUM[name]


@pytest.mark.parametrize("name", SETTINGS)
def test_gymnasium_vector(name):
    assert digests(play_vector, name) == VECTOR[name]
