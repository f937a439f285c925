"""The `privacy` evaluator: attacks on the speaker's identity, and the figures that they give."""
