"""Wrappers turn a program's raw output, gpOut, into membership of one class."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from deap_cmgp.cmgp.points import Points
from deap_cmgp.compiled import kernel


@dataclass
class Gaussians:
    """One Gaussian wrapper for each of several programs. Subclass it for another shape.

    A subclass overrides `membership` or `log_membership`. Training and predicting both obey it.

    Attributes:
        labels: The class that each stands for.
        centres: The output at which each peaks.
        widths: Each one's standard deviation.
    """

    labels: np.ndarray
    centres: np.ndarray
    widths: np.ndarray

    def log_membership(self, gp_out: np.ndarray) -> np.ndarray:
        """Return the logarithm of `membership`, which still ranks points far from the centre.

        Args:
            gp_out: Outputs, of shape (programs, points).
        """
        distances = self.standardise(gp_out)
        np.square(distances, out=distances)
        return np.multiply(distances, -0.5, out=distances)

    def membership(self, gp_out: np.ndarray) -> np.ndarray:
        """Map outputs of shape (programs, points) to [0, 1].

        Args:
            gp_out: Outputs, of shape (programs, points).
        """
        return exp_floored(self.log_membership(gp_out))

    def logarithms(self, gp_out: np.ndarray) -> np.ndarray:
        """Return the logarithm of the membership, by whichever of the two was overridden last.

        Args:
            gp_out: Outputs, of shape (programs, points).
        """
        names = {"membership", "log_membership"}
        latest = next(cls for cls in type(self).__mro__ if names & vars(cls).keys())
        if "log_membership" in vars(latest):
            return self.log_membership(gp_out)
        return np.log(np.maximum(self.membership(gp_out), np.finfo(np.float32).tiny))

    def standardise(self, gp_out: np.ndarray) -> np.ndarray:
        """Return each output's distance from its centre, in widths.

        Args:
            gp_out: Outputs, of shape (programs, points).
        """
        centres, widths = (v.astype(np.float32)[:, None] for v in (self.centres, self.widths))
        distances = gp_out - centres
        return np.divide(distances, widths, out=distances)

    def describe(self, index: int) -> str:
        """Return one wrapper in words.

        Args:
            index: Its place in the arrays.
        """
        shape = "Gaussian" if type(self) is Gaussians else type(self).__name__
        return f"{shape}(mean={self.centres[index]:.4g}, sd={self.widths[index]:.3g})"

    def check(self) -> None:
        """Raise unless the arrays agree."""
        shapes = {self.labels.shape, self.centres.shape, self.widths.shape}
        if shapes != {(len(self),)} or (self.labels < 0).any():
            raise ValueError("wrappers need a class, a centre and a width each")

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, programs: Any) -> Self:
        return type(self)(self.labels[programs], self.centres[programs], self.widths[programs])

    @staticmethod
    def join(*parts: "Gaussians") -> "Gaussians":
        """Return all the parts' wrappers, in order.

        Args:
            *parts: The result has the type of the longest.
        """
        fields = zip(*((part.labels, part.centres, part.widths) for part in parts), strict=True)
        return type(max(parts, key=len))(*map(np.concatenate, fields))


class Sigmoids(Gaussians):
    """The canonical wrapper (thesis 3.1): membership rises with the output, or only falls."""

    def log_membership(self, gp_out: np.ndarray) -> np.ndarray:
        return -np.logaddexp(0, -self.standardise(gp_out))

    def describe(self, index: int) -> str:
        return f"Sigmoid(centre={self.centres[index]:.4g}, width={self.widths[index]:.3g})"


def wrapSigmoid(
    gp_out: np.ndarray, points: Points, labels: np.ndarray, demand: np.ndarray
) -> Sigmoids:
    """Give each program the class that it was bred for, wherever its output is positive.

    Args:
        gp_out: Outputs, of shape (programs, points).
        points: The rows in play, with their classes.
        labels: The class that each program was bred for.
        demand: How much each class still wants each point covered: (classes, points).
    """
    return Sigmoids(labels, np.zeros(len(labels)), np.ones(len(labels)))


def exp_floored(logarithms: np.ndarray) -> np.ndarray:
    """Return `exp`, but never a subnormal number, since those are slow."""
    floored = logarithms.clip(-30, 0)
    return np.exp(floored, out=floored)


def least_width(centres: np.ndarray) -> np.ndarray:
    """Return the narrowest Gaussian allowed: a few times the rounding error of an output."""
    return 1e-5 * (1 + np.abs(centres))


def wrapDensest(
    gp_out: np.ndarray,
    points: Points,
    labels: np.ndarray,
    demand: np.ndarray,
    *,
    radius: float = 0.2,
) -> Gaussians:
    """Fit each program's Gaussian to its densest cluster of outputs (thesis 3.1, steps 2 to 5).

    The cluster is found without labels: it is the most outputs that lie within reach of one of
    them. The reach is `radius` times one class's fair share of the range between the 5th and the
    95th percentile. The point at the centre then gives the program its class, whichever of
    `labels` it was bred for.

    Args:
        gp_out: Outputs, of shape (programs, points).
        points: The rows in play, with their classes.
        labels: The class that each program was bred for.
        demand: How much each class still wants each point covered: (classes, points).
        radius: The reach of a cluster.
    """
    n_classes = len(demand)
    centres, widths, middles = _densest_clusters(np.sort(gp_out, axis=1), radius / n_classes)
    central_points = np.argmax(gp_out == middles[:, None], axis=1)
    return Gaussians(points.y[central_points], centres, np.maximum(widths, least_width(centres)))


@kernel
def _densest_clusters(
    ordered: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_programs, n = ordered.shape
    centres, widths = np.empty(n_programs), np.empty(n_programs)
    middles = np.empty(n_programs, ordered.dtype)
    for program in range(n_programs):
        values = ordered[program]
        reach = radius * (values[n - 1 - n // 20] - values[n // 20])
        low = high = best_low = best_high = 0
        for i in range(n):
            while values[low] < values[i] - reach:
                low += 1
            while high < n and values[high] <= values[i] + reach:
                high += 1
            if high - low > best_high - best_low:
                best_low, best_high = low, high
        cluster = values[best_low:best_high].astype(np.float64)
        centres[program], widths[program] = cluster.mean(), cluster.std()
        middles[program] = values[best_low + np.argmin(np.abs(cluster - centres[program]))]
    return centres, widths, middles
