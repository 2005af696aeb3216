"""What the seats probably hold: Bayes' rule over their discards and plays, under a model.

likelihood.py says how likely the model makes a move. by_ranks.py applies that to every hand of two
players, and determinization.py to sampled deals for any number. posterior.py is for rating moves
afterwards, against a policy that is known exactly.
"""
