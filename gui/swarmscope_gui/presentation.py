"""."""

from swarmscope_gui.feature import Feature


class Presentation(Feature):
    pass
