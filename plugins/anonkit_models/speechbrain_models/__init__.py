"""Networks from SpeechBrain, which is an extra.

`from_hparams` and `foreign_class` run whatever a downloaded file names, so the networks are put
together here from fixed classes, and only tensors and plain values are read from files.
"""

from importlib import import_module

from anonkit import AnonkitError


def require_speechbrain() -> None:
    """Stop with one line if the optional library does not import."""
    try:
        import_module("speechbrain")
    except (ImportError, OSError) as error:
        raise AnonkitError(
            f"this model needs the speechbrain extra, pip install '.[speechbrain]': {error}"
        ) from error
