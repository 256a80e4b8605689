"""A study's plots as plates, and its report pack. The plates need neither Qt nor Matplotlib."""

from swarmscope.figures.studies.catalogue import KINDS, StudyPlot, study_plate, study_plots
from swarmscope.figures.studies.pack import export_study, plot_study
from swarmscope.figures.studies.subjects import method_looks

__all__ = [
    "KINDS",
    "StudyPlot",
    "export_study",
    "method_looks",
    "plot_study",
    "study_plate",
    "study_plots",
]
