"""The pegging lab. Its public names are in `cribbage_agents.__all__`."""
