"""The layout of the cepstral context from which a user's own reference takes its inputs."""

LAGS = (0, 1, 2, 4, 6, 9, 12)  # frames of past context
STATICS = 14  # at each lag: the dip below the last vowel, which makes the gain irrelevant, and c1 to c13
