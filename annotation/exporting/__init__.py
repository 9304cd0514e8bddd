"""Write a study's data as tables."""
