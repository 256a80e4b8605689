"""A result that passes for SciPy's `OptimizeResult`, whose import takes a third of a second."""

import functools
import sys
from typing import Any


class OptimizeResult(dict[str, Any]):
    """A dict whose items are also attributes.

    Once `scipy.optimize` is imported, `isinstance` takes it for that module's `OptimizeResult` too.
    """

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __delattr__(self, name: str) -> None:
        del self[name]

    def __dir__(self) -> list[str]:
        return [*self, *super().__dir__()]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        scipys = getattr(sys.modules.get("scipy.optimize"), "OptimizeResult", None)
        return _joined(type(self), scipys) if scipys else type(self)


@functools.cache
def _joined(ours: type, scipys: type) -> type:
    """A subclass of both. Calling it makes one of `ours`, which can be pickled."""
    if issubclass(ours, scipys):
        return ours

    def new(_: type, /, *items: Any, **named: Any) -> Any:
        return ours(*items, **named)

    return type(ours.__name__, (ours, scipys), {"__module__": ours.__module__, "__new__": new})
