#!/usr/bin/env python
"""The same as the `captionjury` command."""

from captionjury.cli import main

if __name__ == "__main__":
    main()
