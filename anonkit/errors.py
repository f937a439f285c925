"""The error that anonkit raises for anything a user can put right."""


class AnonkitError(Exception):
    """A problem with an input, an option or a model. The message is one line naming the cause."""
