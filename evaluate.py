"""Runs `cribbage-rl evaluate`. See `python evaluate.py --help`."""

from cribbage_agents.cli.main import main

if __name__ == "__main__":
    main("evaluate")
