"""."""

from swarmscope_gui.feature import Feature


class StepByStep(Feature):
    pass
