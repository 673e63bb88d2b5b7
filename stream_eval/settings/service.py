"""Settings of the HTTP server and of state on disk."""

from stream_eval.settings.section import Section


class ServiceSettings(Section):
    listen: str = "127.0.0.1:8642"
