"""The exception and the warning that users are meant to see."""


class TractdError(Exception):
    """Something that the user can put right. The message is one line: the cause, then the remedy."""


class TractdWarning(UserWarning):
    """The work was done, but with something left out that the user should know of. It is worded as an error is."""
