"""Widgets that edit the set-up."""
