"""The one kind of refusal."""


class SwarmscopeError(Exception):
    """A request that cannot be met. The message names the cause and the remedy."""
