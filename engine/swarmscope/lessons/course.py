"""The lessons. tests/lessons/test_course.py checks what each text says of its set-up."""

from swarmscope.experiments import SUFFIX, Experiment
from swarmscope.lessons.lesson import Lesson
from swarmscope_resources import FOLDER

_FILES = sorted((FOLDER / "lessons").glob(f"*{SUFFIX}"))

LESSONS = {lesson.number: lesson for lesson in map(Lesson.of, map(Experiment.load, _FILES))}
