"""All settings in one pydantic model, read from a TOML file, the environment and flags."""

from stream_eval.settings.model import Settings
from stream_eval.settings.sources import load_settings, validate_settings

__all__ = ["Settings", "load_settings", "validate_settings"]
