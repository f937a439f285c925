"""The paper's size of EASY: a waveform codec with WavLM and emotion2vec as its teachers."""
