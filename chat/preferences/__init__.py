"""A person's standing choices: instructions, and recall across chats."""
