"""The parent process: it keeps the workers running, publishes their messages and writes the store."""
