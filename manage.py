#!/usr/bin/env python
"""Longthread's commands, run from a checkout."""

from chat.cli import main

if __name__ == "__main__":
    main()
