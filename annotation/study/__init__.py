"""Create and configure a study; its members, people and progress; which answers count."""
