"""`--profile` and `--profile-output`."""

from __future__ import annotations

import os
import sys

from moonlet.cli.console import complain
from moonlet.cli.session import Failure, Session
from moonlet.profiler import speedscope
from moonlet.profiler.sampler import Sampler
from moonlet.profiler.table import table_of
from moonlet.stdlib.io.system import from_system, to_system

# The command's scripts take no steps, and so cannot answer the sampler's alarm. It must get the GIL soon instead.
_SWITCH_INTERVAL = 0.0002


class Profiling:
    """It starts when it is made."""

    def __init__(self, session: Session) -> None:
        """Raises Failure if the output cannot be written, rather than after the run."""
        self._options = options = session.options
        self._path = None
        if options.profile_output is not None:
            try:
                self._path = os.path.abspath(to_system(options.profile_output))  # A script may change directory.
                open(self._path, "a").close()
            except OSError as error:
                raise self._failure(error) from None
        sys.setswitchinterval(_SWITCH_INTERVAL)
        self._sampler = Sampler(session.state, _decode)
        self._sampler.start(is_idle=True)

    def finish(self) -> None:
        self._sampler.stop(is_idle=True)
        if self._options.profile:
            complain(from_system(table_of(self._sampler.tally)))
        if self._path is not None:
            try:
                speedscope.save(self._sampler.tally, self._path)
            except OSError as error:
                raise self._failure(error) from None

    def _failure(self, error: OSError) -> Failure:
        return Failure(f"cannot write the profile to '{self._options.profile_output}': {error.strerror}")


def _decode(name: str) -> str:
    return name.encode("latin-1").decode(sys.getfilesystemencoding(), "backslashreplace")
