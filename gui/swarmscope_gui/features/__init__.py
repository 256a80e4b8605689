"""What the window offers beside its pages. Each adds its own commands and controls."""
