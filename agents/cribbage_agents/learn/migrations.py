"""Bringing the configs and checkpoints of earlier releases up to date.

Two releases, both called 0.1.0, stored configs of format 1.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from cribbage_agents.bots import fingerprint
from cribbage_agents.learn.config import Config
from cribbage_agents.util import plugins, tensor_files
from cribbage_env.kernel.state import Array

Table = dict[str, Any]

_FIRST_RELEASE_KEYS = {
    "name",
    "network",
    "discard_hidden",
    "play_hidden",
    "learning_rate",
    "weight_decay",
    "shards",
    "games_per_shard",
    "rounds",
    "discard_batches",
    "play_batches",
    "discards_tried",
    "discard_share",
    "explore",
    "board_deals",
    "refit_every",
}
"""The rollout learner's whole section, in the first release."""

_FIRST_RELEASE_BEHAVIOUR = {"temperature": 0.0, "first_card_share": 1.0}
"""What that learner did, where it had no key."""

FORMAT_1_DEFAULTS = _FIRST_RELEASE_BEHAVIOUR | {
    "network": "mlp",
    "optimiser": "adamw",
    "discard_batches": 4,
    "play_batches": 16,
}
"""The rollout learner's defaults that have changed since."""


def upgrade_config(table: Table) -> None:
    """From format 1 to 2. A config that gives no format keeps today's defaults."""
    of_format_1 = table.get("format") == 1
    if of_format_1:
        table["format"] = 2
    learner = table.get("learner", {})
    if not isinstance(learner, dict):
        return
    name = str(learner.get("name", "rollout"))
    if plugins.names_a_class(name):
        return
    table["learner"] = learner
    if of_format_1 and learner.keys() == _FIRST_RELEASE_KEYS:
        learner |= _FIRST_RELEASE_BEHAVIOUR
    # The optimiser could be left blank, for the network to decide.
    if learner.get("optimiser", "" if of_format_1 else None) == "":
        usual_network = "reply_mlp" if name.lower() == "rollout" else "mlp"
        network = str(learner.get("network", usual_network))
        learner["optimiser"] = "soap" if network.lower() == "reply_mlp" else "adamw"


def upgrade_checkpoint(header: Table, tensors: dict[str, Array]) -> None:
    """Add what a checkpoint that was stored with a config of format 1 lacks."""
    if "first_format" in header:
        return
    from cribbage_agents.util import nested_state

    header["first_format"] = 1
    header.setdefault("opponents", [None])  # The first release had one, and no fingerprint.
    header["digests"] = {}
    header["initial_exploitability"] = None
    owners = {name.partition(".optimiser.")[0] for name in tensors if ".optimiser." in name}
    for owner in owners:
        prefix = f"{owner}.optimiser"
        state = _optimiser_state(tensor_files.under(prefix, tensors))
        tensors |= tensor_files.prefixed(prefix, nested_state.flatten(state))


def champions_meant(config: Config, fingerprints: Sequence[str | None]) -> dict[str, str]:
    """What `Origin.champions` would have held, for a checkpoint that lacks them."""
    players = config.rules.players
    usual = fingerprint.released_champion(players, first_release=None in fingerprints)
    meant = {"opponent": usual, "evaluation.opponents": usual}
    for bot, before in zip(config.opponents, fingerprints, strict=False):
        if fingerprint.names_the_champion(bot):
            meant["opponent"] = fingerprint.champion_that_played(bot, players, before)
    return meant


def _optimiser_state(arrays: Mapping[str, Array]) -> dict[int, Table]:
    """An optimiser's state was stored as its tensors alone, without the structure around them."""
    import torch

    state = {}
    for index in sorted({int(name.partition(".")[0]) for name in arrays if "." in name}):
        stored = tensor_files.under(str(index), arrays)
        tensors = {name: torch.tensor(array) for name, array in stored.items()}
        own: Table = {name: tensor for name, tensor in tensors.items() if "." not in name}
        if "step" in arrays:  # Only SOAP has one count for all its parameters.
            dimensions = range(own["exp_avg"].dim())
            own["GG"] = [tensors.get(f"GG.{dimension}", []) for dimension in dimensions]
            own["Q"] = [tensors.get(f"Q.{dimension}", []) for dimension in dimensions]
            own["precondition_frequency"] = 20
            own["shampoo_beta"] = 0.99
        state[index] = own
    return state
