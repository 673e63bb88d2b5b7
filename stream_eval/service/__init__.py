"""The long-running service: a worker's state, the runtimes that feed it, and its HTTP server."""
