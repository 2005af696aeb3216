"""Trained agents: what their networks are shown, how they play without torch, and their files."""
