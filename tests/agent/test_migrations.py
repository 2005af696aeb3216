import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest

import cribbage_agents as ca
from cribbage_agents.agent import champions
from cribbage_agents.agent.weights import Weights
from cribbage_agents.learn.checkpoint import Checkpoint
from cribbage_agents.rank_game import book
from cribbage_agents.util import tensor_files
from cribbage_env import CribbageError
from cribbage_env.kernel.show import rank_indexes

RUN = Path(__file__).parent.parent / "data/lookahead-1"


def numbers_now(cards):
    """Of each hand, in the order of format 1."""
    hands = itertools.combinations_with_replacement(range(13), cards)
    return rank_indexes(np.array(sorted(hands, key=lambda ranks: ranks[::-1])))


def test_the_kept_hands_of_format_1_are_renumbered_in_weights_and_checkpoints():
    header, tensors = tensor_files.load(RUN / "weights.safetensors", "weights")
    stored = tensors["lookahead.kept"]
    assert header["format"] == 1
    for loaded in (Weights.load(RUN).tensors, Checkpoint.load(RUN).states[0]):
        assert not np.array_equal(loaded["lookahead.kept"], stored)
        assert np.array_equal(loaded["lookahead.kept"][:, numbers_now(4)], stored)


def test_each_line_of_a_book_of_format_1_is_renumbered():
    path = champions.file_of("champion-v2")
    stored = tensor_files.load(path, "weights")[1]["lookahead.book"]
    loaded = Weights.load(path).tensors["lookahead.book"]
    ends = np.cumsum([13 * 455, 13**2 * 455, 13**3 * 91])
    parts = zip(book.CARDS_LEFT, np.split(stored, ends), np.split(loaded, ends), strict=True)
    for cards, old, new in parts:
        numbers = numbers_now(cards)
        assert np.array_equal(new.reshape(-1, len(numbers))[:, numbers].ravel(), old)


def test_what_is_saved_again_is_not_renumbered_twice(tmp_path):
    weights, checkpoint = Weights.load(RUN), Checkpoint.load(RUN)
    weights.save(tmp_path / "weights.safetensors")
    checkpoint.save(tmp_path)
    assert [tensor_files.peek(path)["format"] for path in tmp_path.iterdir()] == [2, 2]
    for loaded in (Weights.load(tmp_path).tensors, Checkpoint.load(tmp_path).states[0]):
        assert np.array_equal(loaded["lookahead.kept"], weights.tensors["lookahead.kept"])


def test_weights_of_a_later_format_are_refused(tmp_path):
    tensor_files.save(tmp_path / "later", "weights", {"format": 3}, {})
    with pytest.raises(CribbageError, match="has format 3, and this version reads up to 2"):
        Weights.load(tmp_path / "later")


def test_resuming_a_finished_run_of_format_1_leaves_its_weights_file_alone(tmp_path):
    run = shutil.copytree(RUN, tmp_path / "run")
    ca.train(out=run, resume=True)
    assert (run / "weights.safetensors").read_bytes() == (RUN / "weights.safetensors").read_bytes()
