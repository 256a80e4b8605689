"""."""

from swarmscope_gui.feature import Feature


class Recording(Feature):
    pass
