"""The site: settings, accounts, conversations, replies and sockets."""
