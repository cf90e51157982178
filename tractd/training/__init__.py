"""Corpora, synthetic speech, augmentation, and the fitting of models. Inference imports none of it."""
