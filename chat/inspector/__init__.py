"""What the model saw: each reply's prompt, kept for a while."""
