"""Files that ship with SwarmScope: examples, icons and the window's style sheet."""

from pathlib import Path

FOLDER = Path(__file__).parent
