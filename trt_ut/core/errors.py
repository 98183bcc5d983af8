"""Errors that reach the user as one message and an exit code, never as a traceback."""

EXIT_OK = 0
EXIT_FINDINGS = 1
EXIT_USAGE = 2
EXIT_UNAVAILABLE = 3
EXIT_INTERRUPTED = 130


class TrtUtError(Exception):
    """Base of the errors whose message is meant for the user."""

    exit_code = EXIT_USAGE


class UsageError(TrtUtError):
    """A wrong option, a bad file or a broken op module."""


class UnavailableError(TrtUtError):
    """This machine cannot run what was asked. The message holds the remedy."""

    exit_code = EXIT_UNAVAILABLE
