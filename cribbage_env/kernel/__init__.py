"""The rules, written once and compiled: the low-level interface, for compiled code.

It checks no input and may change in any release. `state.py` documents the record of a game.
"""
