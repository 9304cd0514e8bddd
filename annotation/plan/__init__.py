"""A study's settings, presets, designs and estimate."""
