"""Decode and store image files."""
