"""Each folder here is a learner, which offers a `Settings` model and a `Learner` class."""
