"""A worker process, as the supervisor starts it."""

from tractd.daemon.workers.worker import main

main()
