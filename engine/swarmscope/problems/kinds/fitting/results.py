"""What a point of a fit stands for: values with errors, predictions and the goodness of fit."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.formula.styles import Html, Latex
from swarmscope.problems.digits import measurement
from swarmscope.problems.headings import unique_columns
from swarmscope.problems.kinds.fitting.arguments import checked_point, find_column, with_columns
from swarmscope.problems.kinds.fitting.dynamics import Dynamics
from swarmscope.problems.kinds.fitting.objective import FitObjective
from swarmscope.problems.kinds.fitting.uncertainty import Uncertainty
from swarmscope.problems.model import counted
from swarmscope.problems.problem import Problem

if TYPE_CHECKING:
    import pandas as pd

_MOST_DESCRIBED = 30


class Fit(FitObjective):
    """A model and the table that it is fitted to. It is the `model` of a problem from `fit`.

    Attributes
    ----------
    data : Dataset
        The table.
    responses : tuple of str
        What is predicted. Where there are several, each observed number counts as a row.
    series : ndarray
        The place in `responses` of each row used.
    values : ndarray
        A row for each row used, with a column for each of `inputs`.
    observed : ndarray
        The response in each row used.
    sigma : ndarray or None
        The standard deviation that was given for each row used.
    weights : ndarray
        What a least-squares fit multiplies each row's error by: 1/σ, or else 1. For counts, σ is
        estimated as the root of the count.
    """

    @property
    def html(self) -> str:
        """The model as it was understood, as Qt rich text. It is empty for a Python function."""
        return "<br>".join(self._statement.typeset(Html()))

    @property
    def latex(self) -> list[str]:
        return self._statement.typeset(Latex())

    @property
    def headings(self) -> list[str]:
        """For each response, its column's heading; or the function of columns, as it was typed."""
        return [
            self.data.header[next(iter(each.columns.values()))] if each.is_column else each.label
            for each in self._statement.responses
        ]

    @property
    def response_names(self) -> list[str]:
        """What the model calls the columns that it predicts."""
        return [name for each in self._statement.responses for name in each.columns]

    @property
    def loss_title(self) -> str:
        """What the problem's value is called, such as χ²."""
        return self._loss.title

    def tables(self, problem: Problem, x: np.ndarray) -> dict[str, Any]:
        import pandas as pd

        made = {"parameters": self.parameters(x), "residuals": self.residuals(x)}
        names = unique_columns(self.variables, ["parameter"])
        for name, table in ("covariance", self.covariance(x)), ("correlation", self.correlation(x)):
            made[name] = table.set_axis(names, axis=1)
        tables = {name: table.reset_index() for name, table in made.items()}
        return tables | {"statistics": pd.DataFrame([self.statistics(x)])}

    def describe(self, x: np.ndarray) -> list[str]:
        found = self.uncertainty(x)
        lines = [
            f"{name} = {' ± '.join(filter(None, measurement(value, error)))}"
            + f" ({note})" * bool(note)
            for name, value, error, note in zip(
                self.variables, x, found.errors, found.notes, strict=True
            )
        ]
        more = [f"… and {len(lines) - _MOST_DESCRIBED:,} more"] if lines[_MOST_DESCRIBED:] else []
        return [*lines[:_MOST_DESCRIBED], *more, self.goodness(x)]

    def goodness(self, x: Any) -> str:
        """The `statistics` at `x`, as a sentence."""
        found = self.statistics(x)
        freedom = counted(int(found["degrees_of_freedom"]), "degree")
        words = [f"{self.loss_title} = {next(iter(found.values())):.6g} on {freedom} of freedom"]
        forms = {
            "reduced_chi_square": "reduced χ² = {:.4g}",
            "reduced_deviance": "reduced deviance = {:.4g}",
            "p_value": "p = {:.2g}",
            "residual_deviation": "residual deviation = {:.4g}",
            "integration_error": "integration error {:.0e} of the range",
        }
        words += [
            form.format(found[name]) for name, form in forms.items() if found.get(name, np.nan) >= 0
        ]
        return "; ".join(words) + "."

    @np.errstate(all="ignore")
    def statistics(self, x: Any) -> dict[str, float]:
        """Measure the goodness of fit.

        Parameters
        ----------
        x : array_like
            A point of the problem.

        Returns
        -------
        dict of str to float
            First the problem's value: `chi_square`, `sum_of_squares`, `deviance` or `loss`. Then
            `rows`, `degrees_of_freedom`, and those that apply of `reduced_chi_square`, `p_value`,
            `reduced_deviance`, `residual_deviation` and `integration_error`.
        """
        point, known = checked_point(x, self)[None], self._loss.known_noise
        value, found = np.sum(self.weighted_residuals(point) ** 2), self.uncertainty(x)
        freedom = self.rows - (found.rank or int(found.free.sum()))
        reduced, name, more = value / freedom if freedom > 0 else np.nan, "loss", {}
        if self.loss == "poisson":
            name, more = "deviance", {"reduced_deviance": reduced}
        elif self.loss == "squared" and known:
            from scipy.special import chdtrc

            chance = chdtrc(freedom, value) if freedom > 0 else np.nan
            name, more = "chi_square", {"reduced_chi_square": reduced, "p_value": chance}
        elif self.loss == "squared":
            name, more = "sum_of_squares", {"residual_deviation": np.sqrt(reduced)}
        if isinstance(self._predictor, Dynamics):
            finer = replace(self._predictor, tolerance=self._predictor.tolerance / 30)
            exact = finer.linearised(point, self._design)[0][0]
            errors = abs(self.predict(x) - exact)
            own = (self.series == k for k in range(len(self.responses)))
            more["integration_error"] = max(errors[k].max() / (np.ptp(exact[k]) or 1) for k in own)
        counts = {name: float(value), "rows": self.rows, "degrees_of_freedom": freedom}
        return counts | {name: float(each) for name, each in more.items()}

    def predict(self, x: Any, data: Any = None) -> np.ndarray:
        """Evaluate the model at the rows used, or at new ones.

        Parameters
        ----------
        x : array_like
            A point of the problem.
        data : path, DataFrame, mapping of columns or Dataset, optional
            Other data, with the model's input columns.

        Returns
        -------
        ndarray
            A prediction for each row. Of several responses, new rows have a column for each.
        """
        point = checked_point(x, self)[None]
        if data is None:
            return self.predictions(point)[0][0]
        values = self._given(data)
        designs = (self._laid_out(values, k) for k in range(len(self.responses)))
        curves = [self._predictor.linearised(point, each)[0][0] for each in designs]
        return np.column_stack(curves) if curves[1:] else curves[0]

    def band(self, x: Any, data: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Tabulate the confidence band of the fitted curve, which leaves out the noise.

        Parameters
        ----------
        x : array_like
            A point of the problem.
        data : path, DataFrame, mapping of columns or Dataset, optional
            Other data, with the model's input columns. By default, the rows used.
        level : float
            The confidence at each row by itself.

        Returns
        -------
        DataFrame
            The inputs, `predicted`, `standard_error`, `low` and `high`.
        """
        if not (isinstance(level, Real) and 0 < level < 1):
            raise SwarmscopeError(f"level is {level!r:.40}. Give a share such as 0.95.")
        values, series = self.values, self.series
        if data is not None:
            values, count = self._given(data), len(self.responses)
            values, series = np.tile(values, (count, 1)), np.repeat(range(count), len(values))
        found = self.uncertainty(x)
        predicted, errors, reach = self.spread(checked_point(x, self), found, values, series, level)
        ends = {"low": predicted - reach, "high": predicted + reach}
        return self._table(
            values, series, {"predicted": predicted, "standard_error": errors} | ends
        )

    @np.errstate(all="ignore")
    def spread(
        self, x: np.ndarray, found: Uncertainty, values: np.ndarray, series: Any, level: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The predictions at those rows, their standard errors, and the band's half width."""
        from scipy.special import stdtrit

        design = self._laid_out(values, series)
        [predicted], [jacobian] = self._predictor.between(x[None], design, range(len(x)))
        errors = np.hypot.reduce(jacobian[:, found.free] @ found.factor[found.free], 1, initial=0)
        freedom = np.inf if self._loss.known_noise else self.rows - found.rank
        return predicted, errors, errors * stdtrit(freedom, (1 + level) / 2)

    @np.errstate(all="ignore")
    def terms(self, x: np.ndarray, values: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The curve of each term that a parameter multiplies, by its name, and the background.

        The background is the rest: what no parameter multiplies, and terms of a fixed shape.
        """
        linear = self.linear_parameters()
        points = np.array([x, x * 1.001 + 1e-300])
        points[:, linear] = 0
        [background, _], [shapes, moved] = self._predictor.between(points, values, linear)
        terms = {}
        for k, shape, other in zip(linear, shapes.T, moved.T, strict=True):
            if abs(shape - other).max() <= 1e-9 * abs(shape).max():
                background = background + x[k] * shape
            else:
                terms[self.variables[k]] = x[k] * shape
        return terms, background

    def parameters(self, x: Any) -> pd.DataFrame:
        """Tabulate the parameters' values and standard errors.

        Parameters
        ----------
        x : array_like
            A point of the problem.

        Returns
        -------
        DataFrame
            A row for each parameter: its value, and its standard error or why it has none.
        """
        import pandas as pd

        found = self.uncertainty(x)
        table = {"value": checked_point(x, self), "standard_error": found.errors}
        return pd.DataFrame(
            table | {"note": found.notes}, pd.Index(self.variables, name="parameter")
        )

    def covariance(self, x: Any) -> pd.DataFrame:
        """Tabulate the covariance of the parameters, as `curve_fit` gives it.

        Parameters
        ----------
        x : array_like
            A point of the problem.

        Returns
        -------
        DataFrame
            A row and a column for each parameter. One with no standard error has NaN.
        """
        found = self.uncertainty(x)
        return self._products(np.where(np.isnan(found.errors)[:, None], np.nan, found.factor))

    @np.errstate(all="ignore")
    def correlation(self, x: Any) -> pd.DataFrame:
        """Tabulate the correlations between the parameters.

        Parameters
        ----------
        x : array_like
            A point of the problem.

        Returns
        -------
        DataFrame
            A row and a column for each parameter. One with no standard error has NaN.
        """
        found = self.uncertainty(x)
        return self._products(found.factor / found.errors[:, None]).clip(-1, 1)

    def residuals(self, x: Any) -> pd.DataFrame:
        """Tabulate the observed, predicted and residual values.

        Parameters
        ----------
        x : array_like
            A point of the problem.

        Returns
        -------
        DataFrame
            A row for each row used, labelled by its line in the file or its label in the data.
            With `sigma`, it also has that and the `normalised` residual.
        """
        import pandas as pd

        predicted = self.predict(x)
        own = {
            "observed": self.observed,
            "predicted": predicted,
            "residual": self.observed - predicted,
        }
        if self.sigma is not None:
            own |= {"sigma": self.sigma, "normalised": own["residual"] / self.sigma}
        index = pd.Index(self.data.labels[self.used], name=self.data.unit)
        return self._table(self.values, self.series, own).set_axis(index)

    def _given(self, data: Any) -> np.ndarray:
        """The inputs' values in other data."""
        data = with_columns(data, self.inputs.values())
        places = [find_column(data, heading, name) for name, heading in self.inputs.items()]
        return np.array([data.numbers(k, self.clock) for k in places]).reshape(-1, data.rows).T

    def _table(self, values: np.ndarray, series: np.ndarray, own: dict[str, Any]) -> pd.DataFrame:
        """The inputs, the response if there are several, and those columns."""
        import pandas as pd

        own = ({"response": np.array(self.responses)[series]} if self.responses[1:] else {}) | own
        headings = unique_columns(self.inputs.values(), (*own, self.data.unit))
        return pd.DataFrame(values, columns=headings).assign(**own)

    def _products(self, factor: np.ndarray) -> pd.DataFrame:
        import pandas as pd

        factor = factor if factor.size else np.full((len(factor), 1), np.nan)
        index = pd.Index(self.variables, name="parameter")
        return pd.DataFrame(factor @ factor.T, index, [*self.variables])
