"""The bar that a long run shows in a terminal."""

from typing import Any

from tqdm import tqdm

_QUIET_SECONDS = 1.0
"""A run that ends sooner shows no bar, unless one is asked for."""


def progress_bar(title: str, wanted: bool | None) -> Any:
    return tqdm(
        desc=title,
        total=1.0,
        leave=False,
        disable=None if wanted is None else not wanted,
        delay=0 if wanted else _QUIET_SECONDS,
        bar_format="{l_bar}{bar}| {remaining} left{postfix}",
    )


def show_share(bar: Any, share: float, words: str) -> None:
    if not bar.disable:
        bar.set_postfix_str(words, refresh=False)
        # Rounding must not take the bar past its total.
        bar.update(max(share - bar.n - 1e-12, 0))
