"""The experiment file that goes with an export."""

from pathlib import Path
from typing import Any, BinaryIO

from swarmscope.figures.folders import Writer, text_writer


def experiment_writer(made: Any) -> dict[str, Writer]:
    """For a list of results, a solution or a study. Its data paths are relative to where it is."""
    from swarmscope.experiments import experiment_file

    def write(file: BinaryIO) -> None:
        text_writer(experiment_file(made, Path(file.name).parent)[1])(file)

    return {experiment_file(made, Path())[0]: write}
