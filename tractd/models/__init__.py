"""Inference and adaptation: mixtures, articulatory regressions, the vocal tract and speaker models."""
