"""The encoder and decoder that the compact DiffAnon and EASY share."""
