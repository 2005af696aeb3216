"""The Gymnasium environments: one learner against bots. docs/gymnasium.md describes them."""
