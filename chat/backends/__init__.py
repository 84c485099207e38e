"""Django's and Channels' backends, where their own won't do."""
