"""."""

from swarmscope_gui.feature import Feature


class Gallery(Feature):
    pass
