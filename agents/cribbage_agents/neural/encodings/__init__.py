"""Each module here turns positions into a network's `Features`."""
