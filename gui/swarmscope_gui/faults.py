"""."""

from swarmscope_gui.feature import Feature


class Faults(Feature):
    pass
