"""The compact EASY, on the encoder and decoder that it shares with DiffAnon."""
