"""The `play` command: its prompts, its hints and its loop."""
