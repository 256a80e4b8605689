"""."""

from swarmscope_gui.feature import Feature


class Timeline(Feature):
    pass
