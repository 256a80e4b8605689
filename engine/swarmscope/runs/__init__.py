"""Budgets, stepping, frames and background races."""
