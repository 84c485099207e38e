"""Kill, restart and starve a scratch installation under traffic, and check what it kept."""
