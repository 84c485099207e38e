"""The WebSocket that brings a chat's news to its open tabs."""
