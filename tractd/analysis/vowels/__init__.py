"""A table of vowel tokens, from recordings with aligned TextGrids."""

from tractd.analysis.vowels.corpus import Corpus
from tractd.analysis.vowels.table import FLAG_SEPARATOR, VowelTable, measure_corpus, measure_vowels

__all__ = ["FLAG_SEPARATOR", "Corpus", "VowelTable", "measure_corpus", "measure_vowels"]
