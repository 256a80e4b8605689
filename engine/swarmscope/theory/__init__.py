"""What the theory of sampling says about one function: its target, how fast Langevin dynamics
reach that target, and how many samples find the minimum."""

from swarmscope.analysis.grid import Grid
from swarmscope.theory.claims import Claim, Curve, Kind
from swarmscope.theory.counts import SamplesNeeded, samples_needed
from swarmscope.theory.enclosure import Envelopes, envelopes
from swarmscope.theory.equilibrium import Basin, Target, target
from swarmscope.theory.evolution import Evolution, evolve, fokker_planck
from swarmscope.theory.experiment import HitRate, Share, hit_rate, measured_share
from swarmscope.theory.rates import Convergence, convergence

__all__ = [
    "Basin",
    "Claim",
    "Convergence",
    "Curve",
    "Envelopes",
    "Evolution",
    "Grid",
    "HitRate",
    "Kind",
    "SamplesNeeded",
    "Share",
    "Target",
    "convergence",
    "envelopes",
    "evolve",
    "fokker_planck",
    "hit_rate",
    "measured_share",
    "samples_needed",
    "target",
]
