"""The distinct local minima among the ends of many runs."""

import contextlib
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from swarmscope.solving.ledger import Spent
from swarmscope.solving.polish import Minimum, lowered, settled, tolerance
from swarmscope.solving.searches import End, Searches

MOST_BASINS, _MOST_POLISHED = 20, 100
_NEAR = 1e-4
"""Ends this close, as a share of each range, and with values nearly equal, are polished once."""
_BETWEEN = np.array([0.5, 0.19, 0.83])[:, None]


@dataclass(eq=False)
class Basin:
    minimum: Minimum
    members: list[np.ndarray]
    """The minima found in it. A flat basin has many."""
    hits: Counter[str] = field(default_factory=Counter)
    """The runs that ended in it, by method."""

    @property
    def flat(self) -> bool:
        return len(self.members) > 1 or self.minimum.plateau


def find_basins(searches: Searches) -> list[Basin]:
    """From the lowest end upwards, for as long as the budget lasts."""
    oracle, ledger = searches.oracle, searches.ledger
    ends = sorted(searches.ends, key=lambda end: (end.value, not end.converged))
    if ledger.rows and not (ends and ends[0].value <= ledger.best):
        ends.insert(0, End(ledger.best_x, ledger.best, ""))
    points, values = np.array([end.x for end in ends]), np.array([end.value for end in ends])
    at_rest = np.array([not end.cut_short for end in ends], bool)
    waiting = np.ones(len(ends), bool)
    basins: list[Basin] = []

    def claim(x: np.ndarray, value: float) -> np.ndarray:
        near = (abs(oracle.offsets(points, x)) <= _NEAR * oracle.lengths(x)).all(axis=1)
        return waiting & near & (abs(values - value) <= 1e3 * tolerance(value, searches.spread))

    with contextlib.suppress(Spent):
        if ends:
            searches.look_closely()
        for turn in range(_MOST_POLISHED):
            if not waiting.any() or len(basins) == MOST_BASINS:
                break
            # Most descents that were cut short lead to a known basin, so they get few turns.
            wanted = waiting & at_rest if turn % 4 and (waiting & at_rest).any() else waiting
            end = ends[int(wanted.argmax())]
            claimed = claim(end.x, end.value)
            minimum = settled(searches, end)
            # A run that ends on a plateau has only lost its way, unless none did better.
            slack = tolerance(ledger.best, searches.spread)
            if minimum and not (minimum.plateau and minimum.value > ledger.best + slack):
                basin = _home(searches, minimum, basins)
                claimed |= claim(minimum.x, minimum.value)
                offsets = oracle.offsets(points, minimum.x)
                close = waiting & (abs(offsets) <= 0.02 * oracle.lengths(minimum.x)).all(axis=1)
                claimed[close] |= minimum.explains(offsets[close], values[close])
                if len(basin.members) >= 8:
                    # So many joined points show that this value is that of one flat floor.
                    slack = tolerance(minimum.value, searches.spread)
                    alone = sum(abs(b.minimum.value - minimum.value) <= slack for b in basins) == 1
                    claimed |= waiting & alone & (abs(values - minimum.value) <= slack)
                basin.hits.update(ends[k].method for k in np.flatnonzero(claimed) if ends[k].method)
            waiting &= ~claimed
    for basin in basins:
        basin.hits = basin.hits or Counter(polish=1)
    basins.sort(key=lambda basin: basin.minimum.value)
    values = np.array([basin.minimum.value for basin in basins])
    # Among ties, rounding decides nothing, and the most hit comes first.
    tiers = np.cumsum(
        np.diff(values, prepend=-np.inf) > [tolerance(v, searches.spread) for v in values]
    )
    order = sorted(range(len(basins)), key=lambda k: (tiers[k], -basins[k].hits.total()))
    return [basins[k] for k in order]


def _home(searches: Searches, minimum: Minimum, basins: list[Basin]) -> Basin:
    """The basin that the minimum belongs to, which is added if it is new."""
    oracle, homes = searches.oracle, []
    for basin in basins:
        if abs(basin.minimum.value - minimum.value) <= 10 * tolerance(
            minimum.value, searches.spread
        ):
            offsets = oracle.offsets(np.array(basin.members), minimum.x)
            distances = abs(offsets / oracle.lengths(minimum.x)).max(axis=1)
            curved = 3 * ((minimum.flat or basin.minimum.flat) and not oracle.black_box)
            if _joined(searches, minimum, offsets[distances.argmin()], curved):
                homes.append(basin)
                basin.members += [minimum.x] * bool(distances.min() > 100 * _NEAR)
    if not homes:
        basins.append(Basin(minimum, [minimum.x]))
        return basins[-1]
    for other in homes[1:]:
        homes[0].members += other.members
        homes[0].hits += other.hits
        basins.remove(other)
    homes[0].minimum = min(minimum, *(b.minimum for b in homes), key=lambda m: m.value)
    return homes[0]


def _joined(searches: Searches, start: Minimum, offset: np.ndarray, bends: int) -> bool:
    """Whether a level path leads that far. It may be split in two, `bends` times over."""
    oracle = searches.oracle
    slack, lengths = 10 * tolerance(start.value, searches.spread), oracle.lengths(start.x)
    length = np.linalg.norm(offset / lengths)
    if length < 1e-9:
        return True
    points = oracle.wrapped(start.x + _BETWEEN * offset)
    values = oracle.values(points)
    if abs(values - start.value).max() <= slack:
        return True
    if not (bends and start.value - slack <= values[0] < np.inf):
        return False
    middle = lowered(searches, points[0], float(values[0]), start.value + slack)
    if not middle or middle.value < start.value - slack:
        return False
    halves = oracle.offsets(np.array([start.x, start.x + offset]), middle.x)
    if np.linalg.norm(halves / lengths, axis=1).max() > 0.8 * length:
        return False
    return bends == 1 or all(_joined(searches, middle, half, bends - 1) for half in halves)
