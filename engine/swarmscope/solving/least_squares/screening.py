"""Chooses the starts of a fit's descents, by evaluating many guesses and changes to them."""

import numpy as np

from swarmscope.solving.least_squares.guesses import Guesses
from swarmscope.solving.least_squares.objective import Objective, Parameters

_GUESSES, _CHILDREN = 400, 20
"""In a round: the fresh guesses, and the changes tried on one at a time."""
_MOST_GENERATIONS = 8


class Screening:
    """Compares points by their values once the linear parameters are solved for."""

    def __init__(self, parameters: Parameters, guesses: Guesses, rng: np.random.Generator) -> None:
        self._parameters, self._guesses, self._rng = parameters, guesses, rng
        self._nonlinear = np.arange(parameters.dim) >= parameters.linear
        self.terms = [np.flatnonzero(self._nonlinear)] * bool(self._nonlinear.any())
        """The nonlinear parameters, grouped by the terms of the model that they shape."""
        self._has_terms = not parameters.linear or self._nonlinear.sum() < 2

    def fresh(self, objective: Objective, for_rivals: bool) -> tuple[np.ndarray, np.ndarray]:
        """Starts that owe nothing to earlier fits, the best first, and their values.

        There are more `for_rivals`, and half of them are chosen for having unlike curves.
        """
        count = int(np.clip(objective.affordable // 10, 1, 1 if objective.is_convex else _GUESSES))
        blank = self._parameters.inside(np.ones((count, self._parameters.dim)))
        points, kinds = self._guesses.redrawn(blank, np.broadcast_to(self._nonlinear, blank.shape))
        points, values = objective.projected(self._matched(objective, points, kinds))
        order = values.argsort(kind="stable")[: np.count_nonzero(values < np.inf)]
        if not self._has_terms and len(order) >= 4:
            self.terms = _terms_of(objective, points[order[: max(count // 25, 4)]])
            self._has_terms = True
        starts = max((48 if for_rivals else 8) * count // _GUESSES, 2)
        self._guesses.reward(kinds[order[: max(count // 50, 1)]])
        # The best guesses are often alike, so others join them.
        others = self._rng.permutation(order[4 : max(len(order) * starts // 40, starts)])
        if for_rivals and len(good := order[: len(order) // 2]) > starts:
            unlike = good[_most_isolated(objective.residuals(points[good]))[: starts // 2]]
            others = np.concatenate([unlike, others])
        chosen = [*dict.fromkeys([*order[:4], *others])][:starts]
        return points[chosen], values[chosen]

    def improved(
        self, objective: Objective, fresh: np.ndarray, values: np.ndarray, fits: np.ndarray
    ) -> np.ndarray:
        """Starts from the `fits`, each with a part moved elsewhere, and then the `fresh` ones.

        All but a few are improved, by changing one part at a time.
        """
        points, untouched = fresh, len(fresh) // 4
        if not self.terms or objective.affordable < 10 * _CHILDREN * len(fresh):
            return points
        if len(fits):
            parents = fits[(self._rng.random(len(fresh)) ** 4 * len(fits)).astype(int)]
            wanted = np.repeat(self._parts(len(parents)), 2 * _CHILDREN, axis=0)
            moved, found, _ = self._best_children(objective, parents, wanted, 0)
            for k in range(0, len(parents), 3) if len(self.terms) > 1 else ():
                children, tried = objective.projected(self._exchanged(parents[k]))
                moved[k], found[k] = children[tried.argmin()], tried.min()
            points, values = np.vstack([moved, fresh]), np.append(found, values)
        count = len(points) - untouched
        for _ in range(min(self._nonlinear.sum(), _MOST_GENERATIONS)):
            wanted = self._parts(count * _CHILDREN)
            children, found, kinds = self._best_children(objective, points[:count], wanted, 0.35)
            self._guesses.reward(kinds[found < 0.95 * values[:count]])
            better = np.flatnonzero(found < values[:count])
            points[better], values[better] = children[better], found[better]
        return points

    def tuned(self, objective: Objective, x: np.ndarray, frequency: float) -> np.ndarray:
        """The best few of x's children in which one parameter gives a wave that angular frequency.

        It may be in radians or turns, a period, or half the frequency, as in sin². Another
        parameter of its term is drawn afresh, since one may be the phase.
        """
        if not self.terms or objective.affordable < 10 * _GUESSES:
            return np.empty((0, len(x)))
        rng, children, rows = self._rng, np.tile(x, (_GUESSES, 1)), np.arange(_GUESSES)
        terms = (self.terms[k] for k in rng.integers(len(self.terms), size=_GUESSES))
        one, other = np.transpose([rng.permutation(term)[[0, -1]] for term in terms])
        turns = frequency / (2 * np.pi)
        forms = [frequency, frequency, turns, 1 / turns, frequency / 2, turns / 2, 2 / turns]
        children = self._guesses.redrawn(children, other[:, None] == np.arange(len(x)))[0]
        children[rows, one] = rng.choice(forms, _GUESSES)
        children, values = objective.projected(self._parameters.inside(children))
        return children[values.argsort()[:4]]

    def _matched(self, objective: Objective, points: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        """The points, of which half take values that the model reads off the data, if it can."""
        parameters, half = self._parameters, slice(None, None, 2)
        if (found := objective.model.matched_starts(parameters.embed(points[half]))) is None:
            return points
        found = parameters.inside(np.nan_to_num(found[:, parameters.indices]))
        # Equal starts would count as separate evidence, so repeats take only some of the values.
        taken = self._rng.random(found.shape) < 0.7
        taken[np.arange(len(found)), self._rng.integers(parameters.dim, size=len(found))] = False
        taken[np.unique(found, return_index=True, axis=0)[1]] = True
        kinds[half][taken & (found != points[half])] = -1
        points[half] = np.where(taken, found, points[half])
        return points

    def _best_children(
        self, objective: Objective, parents: np.ndarray, wanted: np.ndarray, nudges: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The best of each parent's children, its value, and the kinds of its new values.

        The children differ from it where `wanted`. A share are `nudges`, and the rest are redrawn.
        """
        children = np.repeat(parents, len(wanted) // len(parents), axis=0)
        nudged = self._rng.random((len(children), 1)) < nudges
        children, kinds = self._guesses.redrawn(children, wanted & ~nudged)
        children, values = objective.projected(self._guesses.nudged(children, wanted & nudged))
        table = values.reshape(len(parents), -1)
        best = table.argmin(axis=1) + table.shape[1] * np.arange(len(parents))
        return children[best], values[best], kinds[best]

    def _exchanged(self, x: np.ndarray) -> np.ndarray:
        """Children in which two terms trade places, or else one splits the other's with it.

        Which parameter of one term answers to which of the other is left to chance.
        """
        rng, children = self._rng, np.tile(x, (2 * _CHILDREN, 1))
        one, other = (
            np.tile(self.terms[k], (len(children), 1)) for k in rng.permutation(len(self.terms))[:2]
        )
        shared, rows = min(one.shape[1], other.shape[1]), np.arange(len(children))[:, None]
        one, other = (rng.permuted(each, axis=1)[:, :shared] for each in (one, other))
        # One term may have a rate where the other has a width.
        powers = np.where(rng.random(one.shape) < 0.25, -1, 1)
        children[rows, one], wanted = x[other] ** powers, np.zeros(children.shape, bool)
        if rng.random() < 0.5:
            children[rows, other] = x[one] ** powers
        else:
            wanted[rows, one] = rng.random(one.shape) < 0.6
        return self._guesses.nudged(children, wanted)

    def _parts(self, count: int) -> np.ndarray:
        """Random masks of parameters: a term's, or one or two of them."""
        rng, parameters, every = self._rng, self._parameters, np.arange(self._parameters.dim)
        terms = np.array([(every == term[:, None]).any(axis=0) for term in self.terms])
        one, other = rng.integers(parameters.linear, parameters.dim, (2, count, 1)) == every
        options = [terms[rng.integers(len(terms), size=count)], one, one | other]
        return np.choose(rng.choice(3, (count, 1), p=[0.4, 0.35, 0.25]), options)


def _most_isolated(residuals: np.ndarray) -> np.ndarray:
    """Order curves, which come best first, by their distance from the nearest better one.

    The best guess in each basin is far from any better one (Preuss's nearest-better clustering).
    """
    products = residuals @ residuals.T
    own = products.diagonal()
    distances = 1 + (own - 2 * products) / own[:, None]
    nearest = distances.min(axis=1, initial=np.inf, where=np.tri(len(own), k=-1, dtype=bool))
    return np.argsort(-nearest, kind="stable")


def _terms_of(objective: Objective, points: np.ndarray) -> list[np.ndarray]:
    """The nonlinear parameters, grouped by which linear ones' columns they change at the points."""
    count, dim = objective.parameters.linear, objective.parameters.dim
    changed = np.eye(dim + 1, dim, dtype=bool)[count:, None]
    tried = np.where(changed, np.roll(points, 1, axis=0), points)
    columns = objective.basis(tried.reshape(-1, dim))[0]
    columns = columns.reshape(*tried.shape[:2], *columns.shape[1:])
    usable = np.isfinite(columns).all(axis=(2, 3))[:-1, :, None]
    moved = abs(columns[:-1] - columns[-1]).max(axis=3) > 1e-6 * abs(columns[-1]).max(axis=2)
    effects = np.unique((moved & usable).any(axis=1), axis=0, return_inverse=True)[1]
    return sorted((count + np.flatnonzero(effects == each) for each in set(effects)), key=min)
