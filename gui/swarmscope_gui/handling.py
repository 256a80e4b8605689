"""."""

from swarmscope_gui.feature import Feature


class Handling(Feature):
    pass
