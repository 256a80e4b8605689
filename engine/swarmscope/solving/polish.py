"""Refines a point to a local minimum, and verifies that it is one."""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from swarmscope.solving import kinks
from swarmscope.solving.budget import BudgetExhausted
from swarmscope.solving.floors import Flaw, Profile, follows_floor, is_pole, level_flaw, profile
from swarmscope.solving.newton import Newton, VerifiedModel
from swarmscope.solving.probes import LocalProbe, Stencil
from swarmscope.solving.searches import Searches

MOST_VERIFIED = 1000
"""The check takes a Hessian, so it is made for at most so many variables."""
_KINK_HEIGHT = 2.0**30
"""How many rounding errors above the point a descent at a kink starts."""
_MOST_LEVEL = 8
"""So many level directions are followed to their edges."""


@dataclass(frozen=True, eq=False)
class PolishResult:
    """The point at which a polish ended, and whether it is a verified local minimum."""

    x: np.ndarray
    value: float
    flaw: Flaw | None
    """Why the point is not a verified local minimum; None if it is one."""
    error: float = 0.0
    """Values that differ from `value` by no more than this count as equal to it."""
    flat: bool = False
    """Whether other points nearby are as low."""
    axes: np.ndarray | None = None
    """How far each variable moves alone to raise f well above rounding."""
    stencil: Stencil | None = None
    """Its directions are a basis of moves, each of which raises f well above rounding."""
    verified: VerifiedModel | None = None
    """The quadratic model of f at the point, if f is smooth there."""
    multipliers: dict[str, float] | None = None
    """The Lagrange multiplier of each active constraint, by its label."""

    @property
    def plateau(self) -> bool:
        """Whether f is level in every direction."""
        return bool(self.stencil and self.stencil.level.all())

    @functools.cached_property
    def _inverse(self) -> np.ndarray:
        """The matrix that gives a move's coordinates in the stencil's basis."""
        assert self.axes is not None and self.stencil is not None
        try:
            return np.linalg.inv(self.stencil.directions / self.axes) / self.axes[:, None]
        except np.linalg.LinAlgError:
            return np.diag(1 / self.axes)

    def contains(self, offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Which points, at these offsets from a minimum and with these values, lie in its basin."""
        z, rises = offsets @ self._inverse, values - self.value
        if self.verified is None:
            return (abs(z) <= 1).all(axis=1) & (rises >= -self.error)
        quadratic = self.verified.quadratic
        predicted = quadratic.rises(z)
        # A far point might match by chance, so it has to match more closely.
        shares = np.where(abs(z).max(axis=1) <= 1000, 0.02, 0.001)
        explained = abs(rises - predicted) <= shares * predicted + self.error
        # Beyond the stencil, the parabola says nothing of a level or soft direction.
        within = abs(z[:, quadratic.stencil.level | self.verified.soft]) <= 1
        return explained & within.all(axis=1)


def polish(
    searches: Searches,
    x: np.ndarray,
    value: float,
    effort: int = 1,
    arrived: Callable[[LocalProbe], bool] = lambda probe: False,
) -> PolishResult:
    """Descend from `x` until a minimum is verified, the `effort` is used, or it has `arrived`.

    A smooth minimum needs a positive Hessian and a Newton step that gains only rounding. At a
    kink, a descent from far above must shrink onto the point and find nothing lower.
    """
    oracle = searches.oracle
    probe = LocalProbe(searches, x, value, effort**2 * min(600 + 200 * oracle.dim, 2000))
    newton = Newton(probe, 1e-5 * oracle.widths if searches.axes is None else searches.axes)
    flaw, has_fallen = Flaw.UNFINISHED, False

    def halts(probe: LocalProbe) -> bool:
        """Whether to stop the descent, because it has arrived or f seems unbounded below.

        To save calls, a pole is looked for early where f is negative and coarsely rounded.
        """
        coarse = 0 < -probe.value < 1e5 * probe.noise
        return arrived(probe) or probe.value < -1e300 or (coarse and is_pole(probe))

    for _ in range(2 + effort if oracle.dim <= MOST_VERIFIED else 0):
        verified = newton.descend(effort * (15 if oracle.black_box else 30), halts)
        stencil = verified.quadratic.stencil if verified else None
        if not verified and arrived(probe):
            break
        if not verified and newton.stalled and not is_pole(probe):
            stencil = _descend_at_kink(probe, newton.axes, arrived)
        curved = verified and not verified.soft.any()
        firm = verified and curved and verified.quadratic.free.all()
        if (not firm or 0 < -probe.value < 1e9 * probe.noise) and is_pole(probe):
            flaw = Flaw.POLE
            break
        if stencil is None:
            break
        if _moved_to_bounds(probe, stencil) and verified:
            continue
        error = probe.tolerance + 2 * verified.misfit if verified else _kink_error(probe)
        widths = probe.widths
        flat, fault = _check_flatness(searches, probe, stencil, verified)
        if probe.advance() > error or (not fault and (probe.widths > widths).any()):
            continue
        # Over long moves, the walls of a bent valley pass for curvature along its floor.
        trusted = curved and (abs(stencil.directions) < 1e-3 * widths).all()
        if not (fault or trusted or stencil.level.any()):
            coarse = not (flat or curved) and _is_coarse(probe, stencil)
            floor = _profile(probe, stencil, coarse, effort)
            falls = probe.advance() > error or floor is Profile.FALLS
            has_fallen |= falls
            if floor is Profile.UNRESOLVED or (floor is Profile.LEVEL and has_fallen):
                flaw = Flaw.UNRESOLVED
                break
            if falls:
                continue
            flat |= floor is Profile.LEVEL
            if coarse:
                kinks.compass_search(probe, 2**12 * probe.resolution)
                error = error if verified else probe.noise
        if fault or (_is_far_out(probe) and (flat or not verified or probe.value < -1e300)):
            flaw = fault or Flaw.AT_INFINITY
            break
        searches.axes = newton.axes
        return PolishResult(probe.x, probe.value, None, error, flat, newton.axes, stencil, verified)
    probe.advance()
    if _is_far_out(probe):
        flaw = Flaw.AT_INFINITY
    elif probe.value < -1e300 and flaw is Flaw.UNFINISHED:
        flaw = Flaw.POLE
    return PolishResult(probe.x, probe.value, flaw, probe.tolerance)


def _is_far_out(probe: LocalProbe) -> bool:
    """Whether the point has run so far, or f so low, that overflow may be all that stops it."""
    oracle = probe.oracle
    far = abs(probe.x - oracle.box.mean(axis=1)) > 1e30 * oracle.widths
    return bool(far.any() or (probe.value < -1e300 and np.isinf(oracle.high - oracle.low).any()))


def _profile(probe: LocalProbe, stencil: Stencil, coarse: bool, effort: int) -> Profile:
    """What the floor of the valley through the point does, as far as that is worth finding out.

    Where floats are dense, only the best point in a few variables is checked, on spare budget.
    """
    oracle = probe.oracle
    if oracle.dim == 1 or not (coarse or (effort > 1 and oracle.dim <= 4)):
        return Profile.RISES
    if coarse:
        fine = probe.stencil(stencil.directions, 2**10 * probe.noise, lower_side=True)
        found = profile(probe, fine.directions, reserve=0, coarse=True)
        return Profile.UNRESOLVED if probe.is_exhausted else found
    reserve = max(oracle.budget.left / 2, oracle.dim * (300 if oracle.black_box else 1500))
    with contextlib.suppress(BudgetExhausted), oracle.budget.allowing(oracle.budget.left * 3 / 4):
        return profile(probe, stencil.directions, reserve)
    return Profile.RISES


def _is_coarse(probe: LocalProbe, stencil: Stencil) -> bool:
    """Whether the spacing of the floats near the point limits what a descent can see."""
    reach = abs(stencil.directions).max(axis=0)
    few_floats = (probe.resolution > 3e-8 * reach).any()
    return bool(few_floats or 1e-9 * abs(probe.value) < probe.noise < 1e-3 * abs(probe.value))


def _kink_error(probe: LocalProbe) -> float:
    """The accuracy in value to which a minimum at a kink is located."""
    least = 16 * probe.tolerance
    return float(np.clip(1e-7 * probe.spread, least, least * (64 if probe.oracle.black_box else 1)))


def _descend_at_kink(
    probe: LocalProbe, axes: np.ndarray, arrived: Callable[[LocalProbe], bool]
) -> Stencil | None:
    """Repeat non-smooth descents until one gains nothing.

    Returns a stencil along and across the kinks, or None if the descents did not converge.
    """

    def stretched(directions: np.ndarray, gain: float = 0.0) -> tuple[Stencil, float]:
        probe.measure_noise()
        probe.noise = max(probe.noise, probe.quantum / 8)
        # Along a curved crease, a descent's strides grow with the height that it starts from.
        wanted = max(_KINK_HEIGHT * probe.noise, 1e3 * gain)
        height = max(min(wanted, 1e-2 * probe.spread), 2**10 * probe.noise)
        stencil = probe.stencil(directions, height, lower_side=True)
        # Between jumps or in a corner the stencil has no room, and the old length stays.
        lower = abs(stencil.rises).min(axis=1)
        fitted = (lower > height / 16) & (lower < 16 * height)
        fitted |= stencil.level & probe.is_sizeable(stencil.directions)
        kept = np.where(fitted[:, None], stencil.directions, directions)
        return replace(stencil, directions=kept, level=stencil.level & fitted), height

    budget = probe.oracle.budget
    methods, returned, confirmed = [kinks.r_algorithm, kinks.cmaes], False, False
    least = 1e-7 * np.minimum(abs(probe.x), probe.oracle.widths) + 64 * probe.resolution
    stencil, height = stretched(np.diag(np.maximum(axes, least)))
    along_axes = stencil
    for _ in range(8):
        directions, used = stencil.directions, budget.used
        learned = methods[0](probe, directions, error := _kink_error(probe))
        gain = probe.advance()
        if arrived(probe) or is_pole(probe):
            return None
        if _is_far_out(probe) or probe.is_exhausted:
            return None
        if learned is None or not np.isfinite(learned).all():
            if returned and gain <= error:
                break
            if gain <= error and not (methods := methods[1:]):
                return None
            stencil, height = stretched(along_axes.directions, gain)
            continue
        # The principal axes of what was learned lie along and across the kinks.
        _, sizes, turned = np.linalg.svd(np.linalg.lstsq(directions.T, learned.T, 1e-300)[0].T)
        ratio = 8 * height / error
        stencil, height = stretched(turned @ directions)
        # A small gain may be a crawl along a curved crease, so it is followed if the budget allows.
        affordable = budget.left > 2 * (budget.used - used)
        gain += probe.advance()
        returned = gain <= error
        if gain > (2 * probe.tolerance if affordable else error):
            confirmed = False
        elif confirmed or sizes[0] < sizes[-1] * ratio**0.7:
            break
        else:
            # The valley is too narrow for one descent to have seen whether its floor falls.
            confirmed = True
    else:
        return None
    return stretched(along_axes.directions)[0] if along_axes.level.any() else stencil


def _moved_to_bounds(probe: LocalProbe, stencil: Stencil) -> bool:
    """Put each variable on a bound that is within the stencil, if f is no higher there."""
    oracle, moved = probe.oracle, False
    reach = abs(stencil.directions[~stencil.level]).max(axis=0, initial=0)
    for bounds in oracle.low, oracle.high:
        for k in np.flatnonzero((abs(probe.x - bounds) <= reach) & ~probe.held):
            point = np.where(np.arange(oracle.dim) == k, bounds, probe.x)
            moved |= probe.prefer(point, probe.tolerance / 4)
    return moved


def _check_flatness(
    searches: Searches, probe: LocalProbe, stencil: Stencil, verified: VerifiedModel | None
) -> tuple[bool, Flaw | None]:
    """Whether the minimum is flat, and the flaw that its level directions show, if any."""
    level = stencil.level
    flat = bool(level.any())
    if verified:
        firm = verified.quadratic.free & ~verified.soft
        for k in np.flatnonzero(verified.soft)[:_MOST_LEVEL]:
            flat |= follows_floor(probe, verified.quadratic, k, firm)
    for direction in stencil.directions[level][:_MOST_LEVEL]:
        if flaw := level_flaw(probe, direction, searches.reference_points()):
            return flat, flaw
    return flat, None
