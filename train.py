"""Runs `cribbage-rl train`. See `python train.py --help`."""

from cribbage_agents.cli.main import main

if __name__ == "__main__":
    main("train")
