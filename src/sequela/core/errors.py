"""The failures that callers are expected to handle."""


class InputError(ValueError):
    """A problem in the user's input. The message names the thing, the conflict and the way out."""


class LearnerError(RuntimeError):
    """A learner cannot fit these rows. A recipe drops it and reports this message."""


class DamagedError(ValueError):
    """Stored data is not what this program writes."""
