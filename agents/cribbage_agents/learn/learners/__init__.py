"""Each module here is a learner, with a `Settings` model and a `Learner` class."""
