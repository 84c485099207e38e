"""What a process needs while it runs: its children, its large things and its counters."""
