"""A message's way from the composer, through the model, into the log."""
