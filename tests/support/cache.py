from chat.backends.cache import SharedCache


class PrefixedRedisCache(SharedCache):
    """Clears only its own keys, where Django's would empty the whole Redis database."""

    def clear(self):
        client = self._cache.get_client(write=True)
        for key in client.scan_iter(f"{self.key_prefix}:{self.version}:*"):
            client.delete(key)
