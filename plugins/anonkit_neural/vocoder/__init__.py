"""The vocoder: log-mel frames and pitch in, a waveform out."""
