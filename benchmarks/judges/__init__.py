"""Simulations of the report on a model judge."""
