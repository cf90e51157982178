"""The public messages and their encoding, CURVE keys, and requests on the daemon's control socket."""
