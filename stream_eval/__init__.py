"""Streaming evaluation of production forecasts."""
