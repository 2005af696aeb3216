"""A module for each command, with a function of its name. They import late, for a quick --help."""
