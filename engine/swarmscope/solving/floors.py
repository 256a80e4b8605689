"""Checks that tell a minimum from a pole, and a flat set of minima from a plateau or a tail.

A valley's floor is the curve of lowest points along it. "Level" is constant to within rounding.
"""

import copy
import enum

import numpy as np

from swarmscope.solving import kinks
from swarmscope.solving.newton import QuadraticModel
from swarmscope.solving.probes import LocalProbe

_LONG_FLOOR = 1 / 16
"""A level floor is long if it spans this share of the box."""


class Flaw(enum.Enum):
    """Why a point is not a verified minimum."""

    UNFINISHED = enum.auto()
    """The polish did not converge within its budget."""
    POLE = enum.auto()
    """f is unbounded below beside the point."""
    AT_INFINITY = enum.auto()
    """f keeps falling, or levels off, on the way to infinity."""
    PLATEAU = enum.auto()
    """A variable that matters elsewhere has no effect here."""
    DEGENERATE = enum.auto()
    """A fit has lost some of its model's freedom, as when a term vanishes or two terms merge."""
    UNRESOLVED = enum.auto()
    """The floor of a narrow valley was followed, and was not seen to rise above rounding."""
    CONSTANT = enum.auto()
    """Every run ended at the first value seen."""
    INFEASIBLE = enum.auto()
    """No point has met the constraints."""


class Profile(enum.Enum):
    """What the floor of the valley through a point does, away from the point."""

    RISES = enum.auto()
    LEVEL = enum.auto()
    FALLS = enum.auto()
    UNRESOLVED = enum.auto()
    """It falls and then levels off, or rounding grows so coarse that no rise can be seen."""


def is_pole(probe: LocalProbe) -> bool:
    """Whether f falls towards the point by as much in each decade of distance as in the last.

    Towards a minimum, even a cusp, the falls shrink. Towards log|x| or -1/|x| they do not.
    """
    # So near a pole, rounding is too coarse for a descent to get all the way, and this goes on.
    probe = copy.copy(probe)
    for _ in range(20):
        if _falls_logarithmically(probe):
            return True
        if probe.advance() <= probe.noise:
            break
    return False


def _falls_logarithmically(probe: LocalProbe) -> bool:
    """Whether, along some axis, f rises no more in each factor of 8 in distance than the last."""
    axes = np.diag(probe.resolution)
    axes = np.concatenate([axes, -axes])
    axes = axes[probe.room(axes) > 8.0**6]
    falls, rises = np.full(len(axes), np.inf), probe.rises(8 * axes)
    for length in 8.0 ** np.arange(2, 7):
        further = probe.rises(length * axes)
        like = (further - rises > 64 * np.spacing(abs(probe.value))) & (further < np.inf)
        like &= further - rises < 1.1 * falls
        axes, falls, rises = axes[like], (further - rises)[like], further[like]
    return bool(len(axes))


def follows_floor(
    probe: LocalProbe, quadratic: QuadraticModel, soft: int, firm: np.ndarray
) -> bool:
    """Whether the minimum lies in a flat valley, which may be curved.

    `soft` is the index of a direction in which f rises more slowly than a parabola, and `firm`
    marks the free directions in which it does not. The test moves along the former, takes Newton
    steps in the latter back to the valley's floor, and checks that f has not risen.
    """
    directions, level = quadratic.stencil.directions, False
    across, hessian = directions[firm], quadratic.hessian[np.ix_(firm, firm)]
    # The long moves show whether the floor falls. A sharply curved floor needs the short ones.
    for longest, side in (16, 1), (16, -1), (2, 1), (2, -1):
        direction = side * directions[soft]
        if (length := min(float(probe.room(direction)), longest)) < 1 or (level and longest < 16):
            continue
        point, before = probe.x + length * direction, np.inf
        for _ in range(12):
            [rise], [gradient] = probe.evaluate(point[None])
            if not (firm.any() and -probe.tolerance < rise < before - probe.noise):
                break
            derivatives, before = across @ gradient, rise
            if probe.oracle.black_box:
                sides = probe.evaluate(point + np.concatenate([across, -across]))[0]
                derivatives = np.subtract(*sides.reshape(2, -1)) / 2
            point = point - np.linalg.solve(hessian, derivatives) @ across
        level |= min(rise, before) <= 4 * (probe.tolerance + probe.quantum)
    return level


def profile(
    probe: LocalProbe, directions: np.ndarray, reserve: float, coarse: bool = False
) -> Profile:
    """Follow the floor of the valley through the point, on both sides.

    The variable that changes most along the valley is moved ever further and held, and the rest
    are minimised, until f rises by more than its rounding there or `reserve` evaluations are left.
    So the probe also sees lower points round a bend, which no straight move reaches.

    Where floats are `coarse`, rounding can hide a slope. So a floor that stays level for long is
    unresolved, even if it rises or meets a bound further on.
    """
    reach = abs(directions).max(axis=0)
    held = (reach / (probe.resolution + np.spacing(probe.oracle.widths))).argmax()
    along = directions[abs(directions[:, held]).argmax()]
    across = np.delete(np.diag(reach), held, axis=0)
    for move in along, -along:
        lowest, level, blurred = probe.value, False, False
        for stride in 4.0 ** np.arange(6):
            if probe.oracle.budget.left < reserve:
                break
            if probe.room(move) < 1:
                level = False
                break
            aside = probe.moved(move)
            _descend_across(aside, stride * across / 4, lowest)
            aside.measure_noise()
            probe.rises(move := aside.x - probe.x)
            rise, tolerance = aside.value - lowest, 4 * max(probe.tolerance, aside.tolerance)
            level = stride > 1 and abs(rise) <= tolerance
            if not rise <= tolerance:
                break
            long = level or abs(move[held]) > _LONG_FLOOR * probe.widths[held]
            if coarse and long and rise >= -tolerance:
                return Profile.UNRESOLVED
            blurred |= rise > 64 * probe.tolerance
            lowest, move = min(lowest, aside.value), 4 * move
        falls = lowest < probe.value - 4 * probe.tolerance
        if level:
            return Profile.UNRESOLVED if falls or blurred else Profile.LEVEL
        if falls:
            return Profile.FALLS
    return Profile.RISES


def _descend_across(probe: LocalProbe, directions: np.ndarray, level: float) -> None:
    """Minimise along the directions, only as finely as it takes to compare f with `level`."""
    for _ in range(8):
        error = max(min(probe.value - level, 1e300) / 1e3, probe.tolerance)
        learned = kinks.cmaes(probe, directions, error)
        probe.advance()
        if learned is None or error == probe.tolerance or probe.value - level > 10 * error:
            return
        directions = 2 * learned


def level_flaw(probe: LocalProbe, direction: np.ndarray, elsewhere: np.ndarray) -> Flaw | None:
    """Why a direction along which f is level does not hold true minima; None if it does.

    It is followed both ways to its edges, so the probe sees any lower values there. `elsewhere`
    has points at which to test whether the direction has any effect on f.
    """
    # From very far out, a move could not be aimed finely enough to find an edge.
    home = np.where(direction != 0, probe.oracle.box.mean(axis=1), probe.x)
    if not probe.prefer(home):
        while probe.prefer(home + (probe.x - home) / 1000):
            pass
    ends = [_edge(probe, side * direction, elsewhere) for side in (1, -1)]
    edges = [move for move, _ in ends if move is not None]
    for edge in edges:
        probe.widths = np.where(abs(edge) > probe.ranges, 1e8 * abs(edge), probe.widths)
    if not edges:
        if _has_effect(probe, direction, elsewhere):
            return Flaw.PLATEAU
        # An exact gradient shows a tail that is too faint for the values to show.
        [gradient] = probe.evaluate(probe.x[None])[1]
        faint = np.count_nonzero(direction) == 1 and abs(gradient @ direction) > 0
        return Flaw.AT_INFINITY if faint and any(endless for _, endless in ends) else None
    if any(endless for _, endless in ends) and _decays(probe, edges[0]):
        return Flaw.AT_INFINITY
    if len(edges) == 2 and _decays(probe, edges[0]) and _decays(probe, edges[1]):
        return Flaw.PLATEAU
    return None


def _edge(
    probe: LocalProbe, direction: np.ndarray, elsewhere: np.ndarray
) -> tuple[np.ndarray | None, bool]:
    """The move to where f stops being level, if it does; and whether it is level without end."""
    room, reach = float(probe.room(direction)), 1 / abs(direction / probe.ranges).max()
    # Far out along a slanted direction, rounding alone would change f.
    along_axis = np.count_nonzero(direction) == 1
    longest = min(room, reach * (1e30 if along_axis else 2))
    if not longest:
        return None, False
    lengths = [*np.geomspace(min(1, longest), longest, 14)]
    axis = abs(direction / probe.ranges).argmax()
    lengths += [*(np.append(elsewhere[:, axis], 0) - probe.x[axis]) / direction[axis]]
    level = 0.0
    for length in sorted({t for t in lengths if 0 < t <= longest}):
        if abs(probe.rises(length * direction)) > probe.tolerance:
            return _crossing(probe, direction, level, length, probe.tolerance) * direction, False
        level = length
    return None, room == np.inf


def _crossing(probe: LocalProbe, move: np.ndarray, near: float, far: float, height: float) -> float:
    """The multiple of `move` at which f has changed by about `height`, by bisection."""
    for _ in range(100):
        middle = np.sqrt(near * far) if far > 4 * near > 0 else (near + far) / 2
        if not near < middle < far:
            break
        rise = float(probe.rises(middle * move))
        if rise < -probe.tolerance or height < rise <= 1.2 * height:
            return middle
        near, far = (near, middle) if rise > height else (middle, far)
    return far


def _decays(probe: LocalProbe, edge: np.ndarray) -> bool:
    """Whether f only tends to its level value, as exp(-x) does, and never really reaches it.

    Rises of 10 and 100 times the tolerance then lie about evenly spaced beyond
    the edge. From a true edge, such as that of max(x, 0)², the second lies 3 times further.
    """
    places = [1.0]
    for height in 10 * probe.tolerance, 100 * probe.tolerance:
        near = places[-1]
        lengths = np.minimum(near + near * 2.0 ** np.arange(-48, 3, 2), probe.room(edge))
        # A tail such as 1/x² rises only close to where the variable is 0.
        axis = abs(edge / probe.ranges).argmax()
        lengths = np.sort(np.append(lengths, np.clip(-probe.x[axis] / edge[axis], near, None)))
        far = next((t for t in lengths if probe.rises(t * edge) > height), None)
        if far is None or probe.rises(near * edge) > height:
            return False
        places.append(_crossing(probe, edge, near, far, height))
    first, second = np.diff(places)
    return bool(second < 1.6 * first and (abs(first * edge) > 64 * probe.resolution).any())


def _has_effect(probe: LocalProbe, direction: np.ndarray, elsewhere: np.ndarray) -> bool:
    """Whether a single variable, which has no effect here, has one at some other point."""
    if np.count_nonzero(direction) > 1:
        return False
    # In the open, all the points that were searched may lie where the variable's term has vanished.
    oracle = probe.oracle
    decades = np.outer(10.0 ** np.arange(-12, 16, 3), np.isinf(oracle.high - oracle.low))
    far = np.where(decades > 0, decades * np.resize(elsewhere[2:], decades.shape), elsewhere[-1])
    for points in elsewhere, far[decades.any(axis=1)]:
        swapped = np.where(direction != 0, np.roll(points, 1, axis=0), points)
        before, after = probe.values(np.concatenate([points, swapped]))[0].reshape(2, -1)
        if (abs(after - before) > 1e-12 * abs(before)).any():
            return True
    return False
