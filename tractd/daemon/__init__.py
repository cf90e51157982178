"""The processes, sockets and clocks of `tractd run`."""
