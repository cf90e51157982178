"""How a command says that something is wrong: in one line on standard error, with no traceback."""

import functools
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from tractd.errors import TractdError, TractdWarning


def complain(text: str) -> None:
    """One line, in which no file's name can give the terminal orders."""
    line = "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c < "\xa0" else c for c in text)
    print(f"tractd: {line}", file=sys.stderr, flush=True)


@contextmanager
def reported() -> Iterator[None]:
    """Within this, a failure that the user can put right is one line and exit status 1, and a warning is one line."""
    warnings.filterwarnings("always", category=TractdWarning)
    complain_once = functools.cache(complain)  # a recording may be read several times
    warnings.showwarning = lambda message, *_: complain_once(str(message))
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # the reader has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except TractdError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename or 'output'}: {error.strerror}; check the path, its permissions and the disk")
        sys.exit(1)
