"""Predictability of the stored series, and the drift alarms that watch it."""
