"""A database backend, which Django expects as a package with a `base` module."""
