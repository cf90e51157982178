"""A proxy between a voice assistant and its speech-to-text server, which adds the speaker's name to each transcript."""
