"""The rules, written once and compiled. Private: it trusts its callers and checks no input."""
