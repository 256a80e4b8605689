"""What stands out in a fit's data or residuals along an input: bumps, and frequencies."""

from functools import cached_property

import numpy as np

_BUMPS_OF_A_WIDTH, _FREQUENCIES = 3, 8
_WAVE_SHARE = 0.25
_MOST_CELLS = 2**17
_UNEVEN_CELLS, _MOST_UNEVEN_CELLS = 256, 2**15
"""For each gap and in all, where uneven gaps can show waves that are shorter than themselves."""


class Axis:
    """One input of a fit, which is not constant, in rising order."""

    def __init__(self, values: np.ndarray) -> None:
        self.order = values.argsort(kind="stable")
        self.values = values[self.order]
        self.low, self.high = self.values[[0, -1]]
        self.span = self.high - self.low
        gaps = np.diff(self.values)
        self.gap, self.gaps = np.median(gaps[gaps > 0]), int(np.count_nonzero(gaps))
        """The usual distance between different values, and the number of such distances."""
        self.is_even = bool(np.ptp(gaps[gaps > 0]) < 0.05 * self.gap)


class Pattern:
    """The bumps and the frequencies of residuals along an axis."""

    def __init__(self, axis: Axis, residuals: np.ndarray) -> None:
        self.axis = axis
        self._residuals = r = residuals[axis.order] / (abs(residuals).max() + 1e-300)
        sums, found = np.concatenate([[0], np.cumsum(r)]), []
        for width in 2 ** np.arange(int(np.log2(len(r)))):
            step = max(width // 2, 1)
            heights = (sums[width::step] - sums[:-width:step]) ** 2
            top = np.argpartition(-heights, min(_BUMPS_OF_A_WIDTH, len(heights) - 1))
            found += [(k * step, width, heights[k] / width) for k in top[:_BUMPS_OF_A_WIDTH]]
        firsts, widths, explained = np.transpose(found)
        self.firsts, self.widths = firsts.astype(int), widths.astype(int)
        """The stretches of the axis's rows over which the residuals' mean is furthest from 0."""
        self._gains = explained + 1e-300
        self.shares = self._gains / self._gains.sum()
        """What taking away each of those means would gain, as a share of the sum for all."""

    @property
    def frequencies(self) -> np.ndarray:
        """The angular frequencies of the periodogram's highest peaks, from the highest."""
        return self._spectrum[0]

    @property
    def correlation(self) -> float:
        """That between neighbours, in standard deviations of what independent errors give."""
        r = self._residuals
        return float(r[1:] @ r[:-1] / (r @ r + 1e-300) * np.sqrt(len(r)))

    @property
    def is_noise(self) -> bool:
        """Whether independent errors would often show as much of a pattern."""
        r, chance = self._residuals, np.log(len(self._residuals))
        variance = r @ r / len(r)
        bumpy = self._gains[self.widths > 1].max(initial=0) > (2 * chance + 8) * variance
        return not (self.correlation > 2.5 or bumpy or self._spectrum[1] > 5 * variance)

    @property
    def is_wave(self) -> bool:
        """Whether one frequency stands above noise, with a large share of the squares."""
        r = self._residuals
        return bool(self._spectrum[1] > (r @ r) * max(5 / len(r), _WAVE_SHARE / 2))

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, float]:
        """The peaks' frequencies, and how far the highest power is above that of noise's peaks."""
        axis, r = self.axis, self._residuals
        variance, cells = r @ r / len(r), min(4 * axis.gaps, _MOST_CELLS)
        slow_turns = min(axis.span / axis.gap, cells) / 2
        if not axis.is_even:
            cells = max(cells, min(_UNEVEN_CELLS * axis.gaps, _MOST_UNEVEN_CELLS))
        places = np.rint((axis.values - axis.low) / axis.span * cells).astype(int)
        length = 2 ** int(np.log2(cells) + 3)
        powers = abs(np.fft.rfft(np.bincount(places, r), length)) ** 2 / len(r)
        # Above Nyquist's frequency, a peak is a copy of a lower one unless it is clearly higher.
        slow, fast = np.split(powers, [int(length / cells * slow_turns) + 2])
        fast, by_chance = fast[: max(length // 4 - len(slow), 0)], variance * np.log(cells)
        fast[fast < max(1.2 * slow.max(), by_chance)] = 0
        heights = powers[1 : len(slow) + len(fast) - 1]
        is_peak = (heights >= powers[2:][: len(heights)]) & (heights >= powers[: len(heights)])
        peaks = np.flatnonzero(is_peak & (heights > 0) | (heights == heights.max()))
        top = peaks[np.argsort(-heights[peaks], kind="stable")[:_FREQUENCIES]] + 1
        excess = max(slow.max() - variance * np.log(len(r)), fast.max(initial=0) - by_chance)
        return 2 * np.pi * top * cells / length / axis.span, excess


def strata(patterns: list[Pattern], rows: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows in order along the first axis, and where up to `count` stretches of them begin.

    The stretches are shorter on the patterns' bumps.
    """
    density = np.full(rows, 2 / rows)
    for pattern in patterns:
        for first, width, share in zip(pattern.firsts, pattern.widths, pattern.shares, strict=True):
            density[pattern.axis.order[first : first + width]] += share / width / len(patterns)
    order = patterns[0].axis.order if patterns else np.arange(rows)
    total = np.cumsum(density[order])
    return order, np.unique(total.searchsorted(np.arange(count) * total[-1] / count))
