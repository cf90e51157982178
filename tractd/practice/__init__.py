"""Speech practice: cutting speech into tries, targets, verdicts and advice. One judge serves files and live sound."""
