"""People: the store and its migrations, enrolment, calibration, export and import.

Statistics are extracted in the caller's process, a command or the page's server. Only the result goes to the daemon.
"""
