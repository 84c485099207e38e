"""The chat pages: the sidebar, the turns and the composer."""
