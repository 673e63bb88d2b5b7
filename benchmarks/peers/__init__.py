"""The same work as other tools' users would write it."""
