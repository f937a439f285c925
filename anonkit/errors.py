"""The error that anonkit raises for anything a user can put right."""


class AnonkitError(Exception):
    """A problem with an input, an option or a model. The message is one line naming the cause."""


class ModelUnavailable(AnonkitError):
    """A model is not on disk and could not be downloaded."""


def describe(error: BaseException) -> str:
    """Return one line that names the cause of any error."""
    if isinstance(error, AnonkitError):
        text = str(error)
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    else:
        text = f"{type(error).__name__}: {error}"
    return " ".join(text.splitlines())
