"""Files that ship with SwarmScope: icons and the window's style sheet."""

from pathlib import Path

FOLDER = Path(__file__).parent
