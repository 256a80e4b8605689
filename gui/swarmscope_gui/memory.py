"""."""

from swarmscope_gui.feature import Feature


class Memory(Feature):
    pass
